#include "objgrind/tool/codegen/links.h"

#include "objgrind/tool/codegen/nodes.h"

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    /* These lie after the recorder, at addresses that the program then cannot have. */
    USUAL_BYTES = 72 << 20,
    SELDOM_BYTES = 24 << 20,
    RECORD_BYTES = 96 << 20,
    MOST_BLOCK_BYTES = MAX_NODES * 128,
    JUMP_BYTES = 5,
    BRANCH_BYTES = 6,
    CACHE_BITS = 13,
    BUCKET_BITS = 16,
    HASH_FACTOR = 0x61c88647,
};

/* A jump, branch or call in our code. */
struct jump {
    struct jump *next; /* With the same target */
    const struct block *source;
    UChar *end;
    Bool is_plain; /* A jmp, which the next block may have been written over */
};

/* An address of the guest that we have code for, or a jump to. */
struct block {
    struct block *next; /* In its bucket */
    Addr entry;
    UChar *code;       /* NULL unless it is ours */
    const UChar *stub; /* Leaves for it through Valgrind; NULL until needed */
    struct jump *jumps;
};

/* All within reach of 32-bit displacements. Only what is used takes memory. */
static _Alignas(HUGE_PAGE_BYTES) struct {
    struct {
        Addr entry;
        const UChar *code;
    } cache[1 << CACHE_BITS];
    struct block *buckets[1 << BUCKET_BITS];
    _Alignas(4096) UChar usual[USUAL_BYTES], seldom[SELDOM_BYTES];
} space;

static UChar *records;
static SizeT most_code_bytes, record_bytes;
static struct block *current;
const UChar *links_shared_jump;

/* The two ways out of the latest block. Either may be turned to run on into the next. */
static struct way {
    struct jump *jump;    /* NULL if there is no such way */
    struct block *target; /* NULL if that is one of our routines */
} last_branch, last_jump;

static unsigned hash(Addr entry, unsigned bits)
{
    return (UInt)entry * HASH_FACTOR >> (32 - bits);
}

static void *new_record(SizeT bytes)
{
    record_bytes += bytes;
    return records + record_bytes - bytes;
}

static struct block *find_block(Addr entry)
{
    struct block *block = space.buckets[hash(entry, BUCKET_BITS)];
    while (block && block->entry != entry)
        block = block->next;
    return block;
}

static struct block *block_at(Addr entry)
{
    struct block *block = find_block(entry), **bucket = &space.buckets[hash(entry, BUCKET_BITS)];
    if (!block) {
        block = new_record(sizeof(*block));
        *block = (struct block){.next = *bucket, .entry = entry};
        *bucket = block;
    }
    return block;
}

const UChar *links_find(Addr target)
{
    const struct block *block = find_block(target);
    unsigned slot = hash(target, CACHE_BITS);
    space.cache[slot].entry = target;
    return space.cache[slot].code = block && block->code ? block->code : routine_leave;
}

void links_jump_indirectly(unsigned how)
{
    static const UChar *const missed = routine_find;
    encode_with_constant(4, OP_IMUL_CONSTANT, RCX, in_register(RAX), HASH_FACTOR);
    encode_shift(4, SHIFT_RIGHT, RCX, 32 - CACHE_BITS);
    encode_operation(4, ADD, RCX, in_register(RCX));
    encode_copy(RDX, in_table(&space.cache->code, RCX));
    encode_operation(8, COMPARE, RAX, in_table(&space.cache->entry, RCX));
    encode(8, OP_CMOV + IF_NOT_EQUAL, RDX, in_variable(&missed));
    encode(4, OP_INDIRECT, (int)how, in_register(RDX));
}

static const UChar *stub_for(struct block *target)
{
    if (!target->stub) {
        swap_code_ends();
        target->stub = code_end;
        encode_constant(RAX, target->entry);
        encode_jump(OP_JMP, routine_leave);
        swap_code_ends();
    }
    return target->stub;
}

static const UChar *way_to(struct block *target)
{
    const UChar *stub = stub_for(target);
    return target->code ?: stub;
}

/* Its block has been dropped, and any newer code for the same entry lies after it. */
static Bool is_dead(const struct jump *jump)
{
    return !jump->source->code || jump->end - JUMP_BYTES <= jump->source->code;
}

static void set_code(struct block *block, UChar *code)
{
    block->code = code;
    for (struct jump **link = &block->jumps; *link;) {
        struct jump *jump = *link;
        if (is_dead(jump)) {
            *link = jump->next;
            continue;
        }
        if (jump->end - JUMP_BYTES != code) {
            if (jump->is_plain)
                jump->end[-JUMP_BYTES] = OP_JMP;
            retarget_jump(jump->end, way_to(block));
        }
        link = &jump->next;
    }
    if (space.cache[hash(block->entry, CACHE_BITS)].entry == block->entry)
        links_find(block->entry);
}

static struct way add_jump(unsigned opcode, struct block *target, const UChar *routine)
{
    encode_jump(opcode, target ? way_to(target) : routine);
    struct jump *jump = new_record(sizeof(*jump));
    *jump = (struct jump){target ? target->jumps : NULL, current, code_end, opcode == OP_JMP};
    if (target)
        target->jumps = jump;
    return (struct way){jump, target};
}

/* Exchanges the targets of the last two ways, if nothing lies between them. */
static void turn_last_branch(void)
{
    struct way branch = last_branch, jump = last_jump;
    if (!branch.jump || branch.jump->end + JUMP_BYTES != jump.jump->end)
        return;
    UChar *branch_end = branch.jump->end, *jump_end = jump.jump->end;
    const UChar *branch_target = target_of_jump(branch_end);
    branch_end[1 - BRANCH_BYTES] = opposite(branch_end[1 - BRANCH_BYTES]);
    retarget_jump(branch_end, target_of_jump(jump_end));
    retarget_jump(jump_end, branch_target);
    branch.jump->end = jump_end;
    branch.jump->is_plain = True;
    jump.jump->end = branch_end;
    jump.jump->is_plain = False;
    last_branch = jump;
    last_jump = branch;
}

void links_add_branch(unsigned condition, Addr target)
{
    last_branch = add_jump(OP_JCC + condition, block_at(target), NULL);
}

void links_add_call(Addr target)
{
    add_jump(OP_CALL, block_at(target), NULL);
}

void links_end_block(Addr target)
{
    last_jump = add_jump(OP_JMP, block_at(target), NULL);
    if (target <= current->entry) /* A loop then takes one branch each time. */
        turn_last_branch();
}

void links_end_block_or(unsigned condition, Addr target, const UChar *otherwise)
{
    links_add_branch(condition, target);
    last_jump = add_jump(OP_JMP, NULL, otherwise);
}

/* Blocks are made in the order that they first run, so the one before can often run on into it. */
const UChar *links_begin_block(Addr entry)
{
    current = block_at(entry);
    if (last_jump.jump && !is_dead(last_jump.jump)) {
        if (last_branch.target == current)
            turn_last_branch();
        if (last_jump.target == current)
            code_end -= JUMP_BYTES;
    }
    last_branch = last_jump = (struct way){0};
    set_code(current, code_end);
    return code_end;
}

void links_drop_block(Addr entry)
{
    struct block *block = find_block(entry);
    if (block && block->code)
        set_code(block, NULL);
}

Bool links_hold_code_at(Addr address)
{
    return address - (Addr)space.usual < USUAL_BYTES;
}

Bool links_have_room(void)
{
    return (SizeT)(code_end - space.usual) <= most_code_bytes &&
           other_code_end - space.seldom <= SELDOM_BYTES - MOST_BLOCK_BYTES &&
           record_bytes <= RECORD_BYTES - MOST_BLOCK_BYTES;
}

void links_clear(void)
{
    for (unsigned i = 0; i < ARRAY_SIZE(space.cache); i++)
        space.cache[i].code = routine_leave;
    if (record_bytes)
        VG_(memset)(space.buckets, 0, sizeof(space.buckets));
    record_bytes = 0;
    last_branch = last_jump = (struct way){0};
    links_shared_jump = code_end = space.usual;
    other_code_end = space.seldom;
    links_jump_indirectly(INDIRECT_JMP);
}

Bool links_init(SizeT code_bytes)
{
    enum {
        RUNNABLE = VKI_PROT_READ | VKI_PROT_WRITE | VKI_PROT_EXEC
    };
    SysRes mapped = VG_(am_mmap_anon_float_valgrind)(RECORD_BYTES);
    if (sr_isError(mapped) || raw_syscall(__NR_mprotect, (Addr)&space, sizeof(space), RUNNABLE, 0))
        return False;
    VG_(am_notify_mprotect)((Addr)&space, sizeof(space), RUNNABLE);
    raw_syscall(__NR_madvise, (Addr)&space, space.seldom - (UChar *)&space, MADV_HUGEPAGE, 0);
    records = (UChar *)sr_Res(mapped);
    most_code_bytes = min(code_bytes, USUAL_BYTES - MOST_BLOCK_BYTES);
    links_clear();
    return True;
}
