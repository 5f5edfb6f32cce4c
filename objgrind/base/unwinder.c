#include "objgrind/base/unwinder.h"

#include <unwind.h>

enum {
    MOST_PROBES = 8,
    WORD = sizeof(uintptr_t),
    /* In DWARF's numbering. */
    REGISTER_BP = 6,
    REGISTER_SP = 7,
    REGISTER_RETURN = 16,
    COLUMNS = 18,
    NOT_SAVED = 0,
    SAVED_AT_OFFSET = 1,
};

/* One row of the unwind tables. libgcc has kept this call unchanged since GCC 3, with no header. */
struct frame_state {
    void *cfa, *eh_pointer;
    long cfa_offset, argument_bytes, offsets[COLUMNS];
    unsigned short cfa_register, return_column;
    char how_saved[COLUMNS];
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
struct frame_state *__frame_state_for(void *address, struct frame_state *state);

uint64_t known_shapes[1 << KNOWN_SHAPE_BITS];

/* libgcc may allocate, and so come here again. */
static __thread bool is_in_libgcc __attribute__((tls_model("initial-exec")));

static union frame_shape read_shape(uintptr_t return_address)
{
    union frame_shape shape = {.return_address = return_address, .words = IRREGULAR_FRAME};
    struct frame_state row;
    if (!__frame_state_for((void *)(return_address - 1), &row))
        return shape;
    long below_return = -row.offsets[REGISTER_BP] / WORD - 1;
    bool saves_bp = row.how_saved[REGISTER_BP] != NOT_SAVED;
    if (row.how_saved[REGISTER_RETURN] != SAVED_AT_OFFSET && row.cfa_register == REGISTER_SP &&
        !row.offsets[REGISTER_RETURN])
        shape.words = OUTERMOST_FRAME;
    if (row.offsets[REGISTER_RETURN] != -WORD || row.cfa_offset % WORD || row.cfa_offset <= 0 ||
        row.cfa_offset / WORD >= OUTERMOST_FRAME ||
        (row.cfa_register != REGISTER_SP && row.cfa_register != REGISTER_BP) ||
        (saves_bp &&
         (row.how_saved[REGISTER_BP] != SAVED_AT_OFFSET || below_return < 1 || below_return > 7)))
        return shape;
    shape.is_from_bp = row.cfa_register == REGISTER_BP;
    shape.words = row.cfa_offset / WORD;
    shape.saved_bp = saves_bp ? below_return : 0;
    return shape;
}

union frame_shape find_shape(uintptr_t return_address)
{
    uint64_t *known;
    for (unsigned probe = 0; probe <= MOST_PROBES; probe++) {
        known = &known_shapes[shape_slot(return_address) ^ probe % MOST_PROBES];
        union frame_shape shape = {.bits = __atomic_load_n(known, __ATOMIC_RELAXED)};
        if (shape.return_address == return_address)
            return shape;
        if (!shape.bits)
            break;
    }
    if (is_in_libgcc)
        return (union frame_shape){.words = OUTERMOST_FRAME};
    is_in_libgcc = true;
    union frame_shape shape = read_shape(return_address);
    is_in_libgcc = false;
    __atomic_store_n(known, shape.bits, __ATOMIC_RELAXED);
    return shape;
}

struct slow_walk {
    uintptr_t visited_sp;
    bool has_passed_it; /* A signal's stack may lie anywhere, so order tells nothing */
    caller_visitor *visit;
    void *context;
};

/* Here a frame's CFA is its stack pointer at the call. */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *argument)
{
    struct slow_walk *walk = argument;
    if (!walk->has_passed_it) {
        walk->has_passed_it = _Unwind_GetCFA(frame) == walk->visited_sp;
        return _URC_NO_REASON;
    }
    uintptr_t address = _Unwind_GetIP(frame);
    return address && walk->visit(walk->context, address) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void unwind_slowly(uintptr_t sp, caller_visitor *visit, void *context)
{
    if (is_in_libgcc)
        return;
    is_in_libgcc = true;
    _Unwind_Backtrace(visit_frame, &(struct slow_walk){sp, false, visit, context});
    is_in_libgcc = false;
}

void forget_shapes(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(known_shapes); i++) {
        if (__atomic_load_n(&known_shapes[i], __ATOMIC_RELAXED))
            __atomic_store_n(&known_shapes[i], 0, __ATOMIC_RELAXED);
    }
}
