/* A block as a list of nodes, each about one x86 instruction, and the ways to add them. */
#pragma once

#include "objgrind/tool/codegen/encode.h"

enum node_kind {
    /* These are dropped unless something uses them. */
    NODE_CONSTANT,
    NODE_GET,       /* Of the guest state at offset `constant` */
    NODE_LOAD,      /* From an address, which is BASE + (INDEX << scale) + constant */
    NODE_SUM,       /* An address as a value */
    NODE_OPERATION, /* code: enum operation */
    NODE_MULTIPLY,
    NODE_SHIFT,     /* code: enum shift */
    NODE_EXTEND,    /* Of the low `constant` bytes. code: whether with their sign */
    NODE_UNARY,     /* code: the opcode */
    NODE_WIDE,      /* rax from rdx:rax and one more. code: UNARY_MUL to UNARY_IDIV */
    NODE_WIDE_HIGH, /* rdx from the node before */
    NODE_CONDITION, /* 0 or 1. code: enum test */
    NODE_FLAGS,     /* The flags that `guard` sets, masked by `constant` */
    NODE_SELECT,    /* The first input if `guard` holds, or else the second */
    NODE_VEX,       /* code: the instruction and enum vex_form. The third input is a rounding */
    NODE_FUSED,     /* The first two inputs' product, plus the third. code: the instruction */

    NODE_FIRST_EFFECT,
    NODE_PUT = NODE_FIRST_EFFECT,
    NODE_STORE,
    NODE_SWAP, /* Stores VALUE if EXPECTED is there, and gives what was */
    NODE_FENCE,
    NODE_CALL, /* To `constant`, if `guard` is NULL or holds */
    NODE_EXIT, /* To the first input, likewise. code: the IRJumpKind */
};

enum test {
    TEST_COMPARE,
    TEST_AND,
    TEST_DOUBLES,
    TEST_THUNK,       /* Whose four words are the inputs */
    TEST_STATE_THUNK, /* As the block found it */
};

enum vex_form {
    HAS_BYTE = 1 << 13,    /* `constant` follows the instruction */
    TO_OTHER = 1 << 14,    /* The result is its ModRM operand */
    TO_SECOND = 1 << 15,   /* The result is in its prefix, and `scale` extends the opcode */
    FROM_NOWHERE = 1 << 16 /* The result does not depend on what the registers hold */
};

enum {
    BASE,
    INDEX,
    VALUE,
    EXPECTED,
    MAX_INPUTS = 6,
    MAX_NODES = 4096,
    STATE_WORDS = sizeof(VexGuestAMD64State) / sizeof(ULong),
};

/* A value that is narrower than its register may have anything above it, unless `bits` says not. */
struct node {
    UChar kind, bytes;
    UChar bits; /* All of its register above so many is zero */
    UChar scale, condition;
    Bool is_vector;
    Bool is_put;    /* So it is computed anyway, and folding it into a user would gain nothing */
    Bool in_stream; /* An address in the stage, or a store there, which cannot fault */
    UInt code;
    UInt uses; /* That are still to come */
    Long constant;
    Addr instruction; /* The guest's */
    struct node *inputs[MAX_INPUTS];
    struct node *guard; /* A condition, which this node tests for itself */

    /* Where it is: see registers.h. */
    UInt registers;
    signed char target;
    Bool has_home;
    struct operand home;
};

struct graph {
    struct node nodes[MAX_NODES];
    unsigned count;
    Addr entry;
    Addr instruction; /* For new nodes */
    Bool has_failed;  /* The block is for VEX */
    Bool may_pause;
    Addr return_address; /* After the last instruction */
};

extern struct graph graph;

struct node *node_new(enum node_kind kind, unsigned bytes, struct node *first, struct node *second);
/* Gives the block up, and returns a node that will do until that is noticed. */
struct node *node_unsupported(void);

/* These fold what they can. */
struct node *node_constant(ULong value);
struct node *node_access(enum node_kind kind, unsigned bytes, struct node *address, Int offset);
struct node *node_sum(unsigned bytes, struct node *left, struct node *right);
struct node *node_operation(enum operation operation, unsigned bytes, struct node *left,
                            struct node *right);
struct node *node_shift(enum shift shift, struct node *value, struct node *count);
struct node *node_narrow(unsigned bytes, struct node *value);
struct node *node_zero_extend(unsigned from_bytes, struct node *value);
struct node *node_sign_extend(unsigned from_bytes, unsigned to_bytes, struct node *value);
struct node *node_condition(enum test test, unsigned condition, unsigned bytes, struct node *left,
                            struct node *right);
struct node *node_compare(unsigned condition, unsigned bytes, struct node *left,
                          struct node *right);
struct node *node_flags(struct node *condition, UInt mask);
struct node *node_vex(unsigned code, struct node *second, struct node *other);

static inline Bool is_constant(const struct node *node)
{
    return node->kind == NODE_CONSTANT;
}

static inline Bool is_zero(const struct node *node)
{
    return is_constant(node) && node->constant == 0;
}

/* Whether an instruction of this width can hold it. */
static inline Bool is_immediate(const struct node *node, unsigned bytes)
{
    return is_constant(node) && (bytes < 8 || fits_32_bits(node->constant));
}

static inline Bool may_fault(const struct node *node)
{
    return node->kind == NODE_LOAD || node->kind == NODE_SWAP ||
           (node->kind == NODE_STORE && !node->in_stream) ||
           (node->kind == NODE_WIDE && node->code >= UNARY_DIV);
}
