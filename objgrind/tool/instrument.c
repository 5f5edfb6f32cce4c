/*
 * Accesses follow Cachegrind's rules: a write merges into the read just before it, and a dirty
 * helper's guard is ignored.
 *
 * The cursor is stored only where control can leave the block, so a block that faults midway
 * leaves no part of a record behind.
 */
#include "objgrind/tool/instrument.h"

#include "objgrind/tool/allocator_symbols.h"
#include "objgrind/tool/allocators.h"
#include "objgrind/tool/ir.h"
#include "objgrind/tool/sender.h"

/* VEX aborts on too much code, which a long run of masked moves would give. */
enum {
    MAX_BLOCK_WORDS = 192
};

struct builder {
    IRSB *out;
    Addr entry, highest; /* Of its instructions so far */
    IRExpr *base;        /* The cursor, as last computed */
    unsigned words;      /* Written after `base` by closed segments */
    IRExpr *end;         /* The cursor, as last stored or loaded */
    unsigned committed_words, block_words, checked_words;

    struct segment segment; /* Open while it has instructions */
    Addr fetch_start;       /* What the segment must fetch runs from here to its end */
    IRConst *last_tag;      /* Of the latest data word */
    Addr instruction;
    unsigned instruction_bytes;
    IRExpr *last_read; /* The address, if the last event was this instruction's read */
};

static uint32_t segment_count;

static void store_at(struct builder *builder, unsigned offset, IRExpr *value)
{
    IRExpr *slot = ir_binop(builder->out, Iop_Add64, builder->base, ir_word(offset));
    addStmtToIRSB(builder->out, IRStmt_Store(Iend_LE, slot, value));
}

static void close_segment(struct builder *builder)
{
    struct segment *segment = &builder->segment;
    if (!segment->instruction_count)
        return;
    if (segment_count == MAX_SEGMENTS) {
        VG_(fmsg)("objgrind: the program has run over %d pieces of code\n", MAX_SEGMENTS);
        VG_(exit)(2);
    }
    sender_record(RECORD_SEGMENT, segment, sizeof(*segment), NULL);
    Addr end = segment_instruction_address(segment, segment->instruction_count);
    store_at(
        builder, builder->words * sizeof(uint64_t),
        ir_word(fetch_word(segment_count++, builder->fetch_start, end, segment->access_count)));
    builder->words += 1 + segment->access_count;
    builder->block_words += 1 + segment->access_count;
    *segment = (struct segment){0};
    builder->last_read = NULL;
}

static void commit(struct builder *builder)
{
    close_segment(builder);
    if (builder->words == builder->committed_words)
        return;
    builder->end = ir_binop(builder->out, Iop_Add64, builder->base,
                            ir_word(builder->words * sizeof(uint64_t)));
    addStmtToIRSB(builder->out, IRStmt_Store(Iend_LE, ir_word((Addr)&sender_cursor), builder->end));
    builder->base = builder->end;
    builder->words = builder->committed_words = 0;
}

static void load_cursor(struct builder *builder)
{
    builder->base = builder->end = ir_load(builder->out, &sender_cursor);
    builder->words = builder->committed_words = 0;
}

/* A chain of such jumps is soon over, and what it writes fits the sender's slack. */
static Bool steps_forward(const struct builder *builder, IRJumpKind kind, const IRConst *target)
{
    enum {
        REGION_BYTES = 256
    };
    return kind == Ijk_Boring && target && target->Ico.U64 > builder->highest &&
           target->Ico.U64 / REGION_BYTES == builder->entry / REGION_BYTES;
}

/* Commits before control may leave for `target`, which is NULL if it is computed. */
static void leave(struct builder *builder, IRJumpKind kind, const IRConst *target)
{
    commit(builder);
    if (builder->block_words == builder->checked_words || steps_forward(builder, kind, target))
        return;
    IRExpr *fits = ir_binop(builder->out, Iop_CmpLT64U, builder->end, ir_word((Addr)SENDER_LIMIT));
    ir_call(builder->out, ir_assign(builder->out, IRExpr_Unop(Iop_Not1, fits)), sender_flush,
            mkIRExprVec_0());
    builder->checked_words = builder->block_words;
    load_cursor(builder);
}

static void append_instruction(struct builder *builder, Bool continued, Addr fetch_start)
{
    struct segment *segment = &builder->segment;
    if (!segment->instruction_count) {
        segment->address = builder->instruction;
        segment->continued = continued;
        builder->fetch_start = fetch_start;
    }
    segment->lengths[segment->instruction_count++] = builder->instruction_bytes;
}

/* A segment keeps to one line of the usual size, so that one look-up fetches it. */
static void add_instruction(struct builder *builder, Addr address, unsigned bytes)
{
    enum {
        USUAL_LINE = 64
    };
    bytes = max(bytes, 1); /* It is 0 where VEX could not decode */
    Bool follows = address == builder->instruction + builder->instruction_bytes;
    Addr last_line = (address + bytes - 1) / USUAL_LINE * USUAL_LINE;
    if (!follows || last_line > builder->fetch_start ||
        builder->segment.instruction_count == SEGMENT_MAX_INSTRUCTIONS)
        close_segment(builder);
    builder->instruction = address;
    builder->highest = max(builder->highest, address);
    builder->instruction_bytes = bytes;
    builder->last_read = NULL;
    /* The part of it in an earlier line came with the instruction before. */
    append_instruction(builder, False, follows ? max(address, last_line) : address);
}

static void add_access(struct builder *builder, IRExpr *address, unsigned bytes, unsigned flags)
{
    struct segment *segment = &builder->segment;
    bytes = min(bytes, ACCESS_MAX_BYTES);
    if (!(flags & ACCESS_READS) && builder->last_read && eqIRAtom(builder->last_read, address) &&
        segment->accesses[segment->access_count - 1].bytes == bytes) {
        segment->accesses[segment->access_count - 1].flags |= flags;
        builder->last_tag->Ico.U64 |= data_word(0, 1, DATA_TAG_MODIFIES);
        builder->last_read = NULL;
        return;
    }
    if (segment->access_count == SEGMENT_MAX_ACCESSES)
        close_segment(builder);
    if (!segment->instruction_count)
        append_instruction(builder, True, builder->instruction + builder->instruction_bytes - 1);
    segment->accesses[segment->access_count++] =
        (struct segment_access){segment->instruction_count - 1, bytes, flags};
    builder->last_read = flags == ACCESS_READS ? address : NULL;

    /* An address with its top byte set faults, and so is never committed. */
    unsigned tag_flags = (flags & ACCESS_READS ? 0 : DATA_TAG_WRITE) |
                         (flags & ACCESS_WRITES ? DATA_TAG_MODIFIES : 0);
    builder->last_tag = IRConst_U64(data_word(0, bytes, tag_flags));
    store_at(builder, (builder->words + segment->access_count) * sizeof(uint64_t),
             ir_binop(builder->out, Iop_Add64, address, IRExpr_Const(builder->last_tag)));
}

/* A segment of its own, which the cursor passes only if the guard holds. */
static void add_guarded_access(struct builder *builder, IRExpr *guard, IRExpr *address, IRType type,
                               unsigned flags)
{
    close_segment(builder);
    unsigned before = builder->words;
    add_access(builder, address, sizeofIRType(type), flags);
    close_segment(builder);
    IRExpr *advance =
        ir_assign(builder->out, IRExpr_ITE(guard, ir_word(builder->words * sizeof(uint64_t)),
                                           ir_word(before * sizeof(uint64_t))));
    builder->base = ir_binop(builder->out, Iop_Add64, builder->base, advance);
    builder->words = 0;
    builder->committed_words = NO_INDEX;
}

static void add_guarded_load(struct builder *builder, const IRLoadG *load)
{
    IRType widened, loaded;
    typeOfIRLoadGOp(load->cvt, &widened, &loaded);
    add_guarded_access(builder, load->guard, load->addr, loaded, ACCESS_READS);
}

static void add_helper_access(struct builder *builder, const IRDirty *helper)
{
    if (helper->mFx == Ifx_Read || helper->mFx == Ifx_Modify)
        add_access(builder, helper->mAddr, helper->mSize, ACCESS_READS);
    if (helper->mFx == Ifx_Write || helper->mFx == Ifx_Modify)
        add_access(builder, helper->mAddr, helper->mSize, ACCESS_WRITES);
}

static Bool is_fault(IRJumpKind kind)
{
    return kind == Ijk_SigSEGV || kind == Ijk_SigBUS;
}

static void record_statement(struct builder *builder, const IRStmt *statement)
{
    const IRTypeEnv *types = builder->out->tyenv;
    switch (statement->tag) {
    case Ist_IMark:
        add_instruction(builder, statement->Ist.IMark.addr, statement->Ist.IMark.len);
        break;
    case Ist_WrTmp: {
        const IRExpr *value = statement->Ist.WrTmp.data;
        if (value->tag == Iex_Load)
            add_access(builder, value->Iex.Load.addr, sizeofIRType(value->Iex.Load.ty),
                       ACCESS_READS);
        break;
    }
    case Ist_Store:
        add_access(builder, statement->Ist.Store.addr,
                   sizeofIRType(typeOfIRExpr(types, statement->Ist.Store.data)), ACCESS_WRITES);
        break;
    case Ist_LoadG:
        add_guarded_load(builder, statement->Ist.LoadG.details);
        break;
    case Ist_StoreG: {
        const IRStoreG *store = statement->Ist.StoreG.details;
        add_guarded_access(builder, store->guard, store->addr, typeOfIRExpr(types, store->data),
                           ACCESS_WRITES);
        break;
    }
    case Ist_CAS: {
        const IRCAS *swap = statement->Ist.CAS.details;
        unsigned bytes = sizeofIRType(typeOfIRExpr(types, swap->dataLo)) * (swap->dataHi ? 2 : 1);
        add_access(builder, swap->addr, bytes, ACCESS_READS | ACCESS_WRITES | ACCESS_ATOMIC);
        break;
    }
    case Ist_Dirty:
        add_helper_access(builder, statement->Ist.Dirty.details);
        break;
    case Ist_Exit:
        if (!is_fault(statement->Ist.Exit.jk))
            leave(builder, statement->Ist.Exit.jk, statement->Ist.Exit.dst);
        break;
    default:
        break;
    }
}

static void begin_recording(struct builder *builder, Addr entry)
{
    builder->entry = entry;
    allocators_instrument_entry(builder->out, entry);
    load_cursor(builder);
}

/* Where VEX has followed a call or a jump, as it does under --model=cachegrind. */
static void follow_jump(struct builder *builder, Addr target)
{
    enum {
        CALL_OPCODE = 0xe8,
        CALL_BYTES = 5
    };
    struct segment *segment = &builder->segment;
    const UChar *end = (const UChar *)builder->instruction + builder->instruction_bytes;
    if (segment->access_count && builder->instruction_bytes >= CALL_BYTES &&
        end[-CALL_BYTES] == CALL_OPCODE &&
        segment->accesses[segment->access_count - 1].instruction == segment->instruction_count - 1)
        segment->ending = ENDS_IN_CALL;
    if (allocator_form_at(target) == FORM_NONE)
        return;
    commit(builder);
    allocators_instrument_entry(builder->out, target);
    load_cursor(builder);
}

static void end_recording(struct builder *builder)
{
    IRSB *out = builder->out;
    if (builder->segment.access_count && out->jumpkind == Ijk_Call)
        builder->segment.ending = ENDS_IN_CALL;
    if (builder->segment.access_count && out->jumpkind == Ijk_Ret)
        builder->segment.ending = ENDS_IN_RETURN;
    leave(builder, out->jumpkind, ir_constant(out->next));
    if (out->jumpkind == Ijk_Ret)
        allocators_instrument_return(out);
}

IRSB *instrument_block(IRSB *block)
{
    struct builder builder = {.out = deepCopyIRSBExceptStmts(block)};
    for (Int i = 0; i < block->stmts_used; i++) {
        IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_IMark && !builder.base)
            begin_recording(&builder, statement->Ist.IMark.addr);
        else if (statement->tag == Ist_IMark &&
                 statement->Ist.IMark.addr != builder.instruction + builder.instruction_bytes)
            follow_jump(&builder, statement->Ist.IMark.addr);
        if (statement->tag == Ist_IMark && builder.block_words > MAX_BLOCK_WORDS) {
            builder.out->next = ir_word(statement->Ist.IMark.addr);
            builder.out->jumpkind = Ijk_Boring;
            break;
        }
        /* What precedes the first instruction is Valgrind's own. */
        if (builder.base)
            record_statement(&builder, statement);
        addStmtToIRSB(builder.out, statement);
    }
    end_recording(&builder);
    return builder.out;
}
