#include "objgrind/tool/codegen/faults.h"

#include "objgrind/tool/codegen/links.h"

struct __attribute__((packed)) place {
    UInt code;
    Addr instruction;
};

typedef void handler(Int signal, vki_siginfo_t *details, struct vki_ucontext *context);

static struct place *places;
static SizeT count, capacity;
static handler *valgrind_handlers[VKI_SIGSEGV + 1];

void faults_note_instruction(const UChar *code, Addr instruction)
{
    if (count == capacity) {
        capacity = max(4 * capacity, 1 << 16);
        places = VG_(realloc)("objgrind.places", places, capacity * sizeof(*places));
    }
    places[count++] = (struct place){(Addr)code, instruction};
}

void faults_clear(void)
{
    count = 0;
}

static Addr instruction_at(Addr code)
{
    SizeT low = 0, high = count;
    while (high - low > 1) {
        SizeT middle = (low + high) / 2;
        *(places[middle].code <= code ? &low : &high) = middle;
    }
    return count ? places[low].instruction : 0;
}

/* Our code ignores all that this writes, so it may as well go on, as it does if a stack grows. */
static void save_pinned(const struct vki_sigcontext *host)
{
    UChar *state = (UChar *)host->rbp - STATE_BIAS;
    __builtin_memcpy(state + STATE_INTEGERS, &host->r8, PINNED_INTEGERS * sizeof(ULong));
    for (SizeT i = 0; i < PINNED_VECTORS; i++)
        __builtin_memcpy(state + STATE_VECTORS + i * VECTOR_BYTES,
                         (const UChar *)host->fpstate->xmm_space + i * LANE_BYTES, LANE_BYTES);
    ((VexGuestAMD64State *)state)->guest_RIP = instruction_at(host->rip);
    sender_cursor = (uint64_t *)host->rbx;
}

static void on_fault(Int signal, vki_siginfo_t *details, struct vki_ucontext *context)
{
    if (links_hold_code_at(context->uc_mcontext.rip))
        save_pinned(&context->uc_mcontext);
    valgrind_handlers[signal](signal, details, context);
}

/* The linker puts this in the way of Valgrind's own, so that on_fault comes before its handler. */
Int __wrap_vgPlain_sigaction(Int signal, const vki_sigaction_toK_t *action,
                             vki_sigaction_fromK_t *old);
__typeof__(__wrap_vgPlain_sigaction) __real_vgPlain_sigaction;
Int __wrap_vgPlain_sigaction(Int signal, const vki_sigaction_toK_t *action,
                             vki_sigaction_fromK_t *old)
{
    if (signal != VKI_SIGSEGV && signal != VKI_SIGBUS && signal != VKI_SIGFPE)
        return __real_vgPlain_sigaction(signal, action, old);
    void *previous = valgrind_handlers[signal];
    vki_sigaction_toK_t ours;
    if (action && (Addr)action->ksa_handler > (Addr)VKI_SIG_IGN) {
        valgrind_handlers[signal] = (void *)action->ksa_handler;
        ours = *action;
        ours.ksa_handler = (void *)on_fault;
        action = &ours;
    }
    Int result = __real_vgPlain_sigaction(signal, action, old);
    if (result == 0 && old && (void *)old->ksa_handler == (void *)on_fault)
        old->ksa_handler = previous;
    return result;
}
