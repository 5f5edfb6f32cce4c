#include "objgrind/tool/codegen/codegen.h"

#include <cpuid.h>

#include "objgrind/tool/codegen/emit.h"
#include "objgrind/tool/codegen/faults.h"
#include "objgrind/tool/codegen/links.h"
#include "objgrind/tool/codegen/lower.h"
#include "objgrind/tool/codegen/plan.h"
#include "objgrind/tool/dead_puts.h"
#include "objgrind/tool/ir.h"

static Bool is_wanted = True, is_on;
static Long code_bytes = 1 << 30;
static ULong offered_blocks, compiled_blocks;

/* Valgrind's request, while VEX works on it, and our code for it. */
static const VexTranslateArgs *request;
static const UChar *compiled;

static void on_discard(Addr entry, VexGuestExtents extents)
{
    links_drop_block(entry);
}

void codegen_track(void)
{
    VG_(needs_superblock_discards)(on_discard);
}

Bool codegen_take_option(const HChar *option)
{
    const HChar *value;
    if (!VG_STR_CLO(option, "--fast-code", value))
        return VG_BINT_CLO(option, "--fast-code-bytes", code_bytes, 1024, 1 << 30);
    is_wanted = VG_STREQ(value, "yes");
    if (!is_wanted && !VG_STREQ(value, "no")) {
        VG_(fmsg)("objgrind: %s: the value must be yes or no\n", option);
        VG_(exit)(2);
    }
    return True;
}

static Bool processor_suffices(void)
{
    unsigned unused, basic = 0, extended = 0;
    __get_cpuid(1, &unused, &unused, &basic, &unused);
    __get_cpuid_count(7, 0, &unused, &extended, &unused, &unused);
    return host_has(VEX_HWCAPS_AMD64_AVX2 | VEX_HWCAPS_AMD64_BMI | VEX_HWCAPS_AMD64_LZCNT) &&
           basic & bit_FMA && extended & bit_BMI2;
}

void codegen_start(void)
{
    is_on = is_wanted && processor_suffices() && links_init(code_bytes);
}

void codegen_print_statistics(void)
{
    VG_(dmsg)("objgrind: compiled %llu of %llu blocks\n", compiled_blocks, offered_blocks);
}

Bool codegen_is_on(void)
{
    return is_on;
}

/* VEX is left with an empty block if ours is compiled. */
static IRSB *instrument_and_compile(void *opaque, IRSB *block, const VexGuestLayout *layout,
                                    const VexGuestExtents *extents, const VexArchInfo *host,
                                    IRType guest_word, IRType host_word)
{
    const VgCallbackClosure *closure = opaque;
    block = request->instrument1(opaque, block, layout, extents, host, guest_word, host_word);
    offered_blocks++;
    if (!lower_block(block, closure->nraddr)) {
        remove_dead_puts(block, False);
        return block;
    }
    /* A step forward in the code that stands in for another could lead back to it. */
    graph.may_pause |= closure->nraddr != closure->readdr;
    compiled_blocks++;
    plan_graph();
    compiled = links_begin_block(closure->nraddr);
    emit_graph();
    IRSB *empty = emptyIRSB();
    empty->next = ir_word(0);
    empty->offsIP = block->offsIP;
    return empty;
}

/* Keeps the check with which VEX begins each translation, as Valgrind may skip just so much. */
static void write_way_in(const VexTranslateArgs *to)
{
    UChar *end = code_end;
    code_end = to->host_bytes + LibVEX_evCheckSzB(VexArchAMD64);
    encode_constant(RAX, (Addr)compiled);
    encode_constant(RCX, (Addr)routine_enter);
    encode(4, OP_INDIRECT, INDIRECT_JMP, in_register(RCX));
    *to->host_bytes_used = (Int)(code_end - to->host_bytes);
    code_end = end;
}

/* Not one that is only to be shown, that counts its runs, or that must bypass redirections. */
static Bool is_ordinary(const VexTranslateArgs *wanted)
{
    const VgCallbackClosure *closure = wanted->callback_opaque;
    return closure->tid != VG_INVALID_THREADID && !wanted->traceflags && !wanted->addProfInc &&
           wanted->disp_cp_xindir && !wanted->instrument2;
}

/* The linker puts this between Valgrind and VEX. None of our code is running meanwhile. */
__typeof__(LibVEX_Translate) __wrap_LibVEX_Translate, __real_LibVEX_Translate;
VexTranslateResult __wrap_LibVEX_Translate(VexTranslateArgs *wanted)
{
    if (!is_on || !is_ordinary(wanted))
        return __real_LibVEX_Translate(wanted);
    if (!links_have_room()) {
        discard_all_translations();
        links_clear();
        faults_clear();
    }
    valgrind_look_up = wanted->disp_cp_xindir;
    valgrind_assist = wanted->disp_cp_xassisted;
    request = wanted;
    compiled = NULL;
    VexTranslateArgs ours = *wanted;
    ours.instrument1 = instrument_and_compile;
    VexTranslateResult result = __real_LibVEX_Translate(&ours);
    if (compiled)
        write_way_in(wanted);
    return result;
}
