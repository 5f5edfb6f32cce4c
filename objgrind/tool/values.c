#include "objgrind/tool/values.h"

#include "objgrind/tool/ir.h"
#include "objgrind/tool/sender.h"
#include "objgrind/tool/value_shadow.h"

static Bool is_on;

/*
 * The linker sends the other files' records and requests through these two, which is how the
 * shadow learns of new memory, and how the counts are whole whenever the engine uses them.
 */
__typeof__(sender_record) __wrap_sender_record, __real_sender_record;
__typeof__(sender_request) __wrap_sender_request, __real_sender_request;

static void before_record(enum record_kind kind, const void *fixed)
{
    const struct allocate_record *block = fixed;
    const struct pool_record *pool = fixed;
    const struct range_record *range = fixed;
    if (kind == RECORD_ALLOCATE && block->address != block->replaces)
        shadow_forget(block->address, block->bytes);
    else if (kind == RECORD_POOL && pool->action == POOL_ALLOCATE)
        shadow_forget(pool->address, pool->bytes);
    else if (kind == RECORD_UNMAP || kind == RECORD_THREAD_STACK)
        shadow_forget(range->address, range->bytes);
    else if (kind == RECORD_CONTROL)
        batches_close_all();
}

void __wrap_sender_record(enum record_kind kind, const void *fixed, SizeT bytes, const HChar *text)
{
    if (unlikely(is_on))
        before_record(kind, fixed);
    __real_sender_record(kind, fixed, bytes, text);
}

Bool __wrap_sender_request(enum message_kind kind)
{
    if (is_on)
        batches_close_all();
    return __real_sender_request(kind);
}

static void before_fork(ThreadId tid)
{
    batches_close_all();
}

static void kernel_reads(CorePart part, ThreadId tid, const HChar *what, Addr start, SizeT bytes)
{
    if (VG_(am_is_valid_for_client)(start, bytes, VKI_PROT_READ))
        shadow_note_read(start, bytes);
}

static void kernel_reads_text(CorePart part, ThreadId tid, const HChar *what, Addr start)
{
    Addr end = start;
    while (((end > start && end % VKI_PAGE_SIZE) ||
            VG_(am_is_valid_for_client)(end, 1, VKI_PROT_READ)) &&
           *(const HChar *)end++) {
    }
    shadow_note_read(start, end - start);
}

static void kernel_wrote(CorePart part, ThreadId tid, Addr start, SizeT bytes)
{
    shadow_forget(start, bytes);
}

void values_init(const HChar *const *options)
{
    for (; *options; options++) {
        if (VG_STREQN(sizeof("--values=") - 1, *options, "--values="))
            is_on = VG_STREQ(*options, "--values=yes");
    }
    if (!is_on)
        return;
    shadow_init();
    value_sites_init();
    VG_(atfork)(before_fork, NULL, NULL);
    VG_(track_pre_mem_read)(kernel_reads);
    VG_(track_pre_mem_read_asciiz)(kernel_reads_text);
    VG_(track_post_mem_write)(kernel_wrote);
}

static uint64_t passed[VALUE_ARGUMENTS];

static void watch_arguments(struct value_table **tables)
{
    for (unsigned i = 0; i < VALUE_ARGUMENTS; i++)
        value_table_add(tables[i], passed[i]);
}

static void add_store(IRSB *out, const void *variable, IRExpr *value)
{
    addStmtToIRSB(out, IRStmt_Store(Iend_LE, ir_word((Addr)variable), value));
}

Bool values_are_watched(void)
{
    return is_on;
}

/* Only the engine knows which of the registers hold arguments. */
static void instrument_entry(IRSB *out, Addr entry)
{
    static const Int registers[VALUE_ARGUMENTS] = {GUEST_OFFSET(RDI), GUEST_OFFSET(RSI),
                                                   GUEST_OFFSET(RDX), GUEST_OFFSET(RCX),
                                                   GUEST_OFFSET(R8),  GUEST_OFFSET(R9)};
    const HChar *name;
    if (!VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), entry, &name))
        return;
    struct value_table **tables =
        VG_(malloc)("objgrind.values", VALUE_ARGUMENTS * sizeof(struct value_table *));
    for (unsigned i = 0; i < VALUE_ARGUMENTS; i++) {
        tables[i] = value_table_new(entry, 1 + i, sizeof(uint64_t));
        add_store(out, &passed[i], ir_register(out, registers[i]));
    }
    ir_call(out, NULL, watch_arguments, mkIRExprVec_1(ir_word((Addr)tables)));
}

struct walk {
    IRSB *out;
    Bool keeps_values; /* Not in the system's libraries, which the user cannot change */
    Addr instruction, last_instruction;
    unsigned accesses; /* Of this instruction so far */
};

/* Return addresses and saved registers are the calling convention's business. */
static Bool only_saves_or_restores(const struct walk *walk, Bool is_store)
{
    enum {
        REX = 0x40,
        PUSH = 0x50,
        POP = 0x58,
        LEAVE = 0xc9
    };
    if (walk->instruction == walk->last_instruction &&
        walk->out->jumpkind == (is_store ? Ijk_Call : Ijk_Ret))
        return True;
    const uint8_t *code = (const uint8_t *)walk->instruction;
    uint8_t opcode = code[(code[0] & 0xf0) == REX];
    return (opcode & ~7) == PUSH || (opcode & ~7) == POP || opcode == LEAVE;
}

static void add_watched(struct walk *walk, IRStmt *statement, IRExpr *address, IRType type)
{
    Bool is_store = statement->tag == Ist_Store;
    unsigned bytes = sizeofIRType(type);
    if (only_saves_or_restores(walk, is_store)) {
        addStmtToIRSB(walk->out, statement);
        return;
    }
    struct value_site *site = value_site_at(walk->instruction, walk->accesses++, bytes);
    if (is_store)
        add_store(walk->out, shadow_old_bytes,
                  ir_assign(walk->out, IRExpr_Load(Iend_LE, type, address)));
    else if (walk->keeps_values && bytes <= sizeof(uint64_t) && !site->values)
        site->values = value_table_new(walk->instruction, 0, bytes);
    addStmtToIRSB(walk->out, statement);
    ir_call(walk->out, NULL, shadow_watcher(is_store, bytes),
            mkIRExprVec_2(ir_word((Addr)site), address));
}

/* Atomic, masked and other odd accesses are not judged, and leave no state to judge others by. */
static void add_unjudged(struct walk *walk, const IRStmt *statement)
{
    const IRTypeEnv *types = walk->out->tyenv;
    IRExpr *address = NULL, *guard = NULL;
    unsigned bytes = 0;
    if (statement->tag == Ist_CAS) {
        const IRCAS *swap = statement->Ist.CAS.details;
        address = swap->addr;
        bytes = sizeofIRType(typeOfIRExpr(types, swap->dataLo)) << (swap->dataHi != NULL);
    } else if (statement->tag == Ist_StoreG) {
        const IRStoreG *store = statement->Ist.StoreG.details;
        address = store->addr;
        guard = store->guard;
        bytes = sizeofIRType(typeOfIRExpr(types, store->data));
    } else if (statement->tag == Ist_LoadG) {
        const IRLoadG *load = statement->Ist.LoadG.details;
        address = load->addr;
        guard = load->guard;
        bytes = sizeofIRType(typeOfIRTemp(types, load->dst));
    } else if (statement->tag == Ist_Dirty && statement->Ist.Dirty.details->mFx != Ifx_None) {
        address = statement->Ist.Dirty.details->mAddr;
        bytes = statement->Ist.Dirty.details->mSize;
    }
    if (address)
        ir_call(walk->out, guard, shadow_forget, mkIRExprVec_2(address, ir_word(bytes)));
}

static void add_program_statement(struct walk *walk, IRStmt *statement)
{
    const IRExpr *value = statement->tag == Ist_WrTmp ? statement->Ist.WrTmp.data : NULL;
    if (statement->tag == Ist_IMark) {
        walk->instruction = statement->Ist.IMark.addr;
        walk->accesses = 0;
    }
    if (walk->instruction && value && value->tag == Iex_Load) {
        add_watched(walk, statement, value->Iex.Load.addr, value->Iex.Load.ty);
    } else if (walk->instruction && statement->tag == Ist_Store) {
        add_watched(walk, statement, statement->Ist.Store.addr,
                    typeOfIRExpr(walk->out->tyenv, statement->Ist.Store.data));
    } else {
        addStmtToIRSB(walk->out, statement);
        add_unjudged(walk, statement);
    }
}

static void begin_walk(struct walk *walk, const IRSB *block)
{
    Addr entry = 0;
    for (Int i = 0; i < block->stmts_used; i++) {
        if (block->stmts[i]->tag == Ist_IMark) {
            walk->last_instruction = block->stmts[i]->Ist.IMark.addr;
            entry = entry ?: walk->last_instruction;
        }
    }
    const NSegment *mapping = VG_(am_find_nsegment)(entry);
    const HChar *path = mapping ? VG_(am_get_filename)(mapping) : NULL;
    walk->keeps_values = path && !VG_STREQN(sizeof("/usr/lib") - 1, path, "/usr/lib");
    IRExpr *has_mail =
        ir_binop(walk->out, Iop_CmpNE64, ir_load(walk->out, &outbox_count), ir_word(0));
    ir_call(walk->out, has_mail, outbox_send, mkIRExprVec_0());
    if (walk->keeps_values)
        instrument_entry(walk->out, entry);
}

/* The program's statements are in `recorded` too, in order, among the recorder's own. */
IRSB *values_instrument(const IRSB *block, IRSB *recorded)
{
    if (!is_on)
        return recorded;
    struct walk walk = {.out = deepCopyIRSBExceptStmts(recorded)};
    begin_walk(&walk, block);
    for (Int i = 0, next = 0; i < recorded->stmts_used; i++) {
        if (next < block->stmts_used && recorded->stmts[i] == block->stmts[next])
            add_program_statement(&walk, block->stmts[next++]);
        else
            addStmtToIRSB(walk.out, recorded->stmts[i]);
    }
    return walk.out;
}
