/* The recorder: a Valgrind tool that streams what the program does to the engine. */
#include "objgrind/stream/usage.h"
#include "objgrind/tool/allocators.h"
#include "objgrind/tool/codegen/codegen.h"
#include "objgrind/tool/dead_puts.h"
#include "objgrind/tool/instrument.h"
#include "objgrind/tool/mappings.h"
#include "objgrind/tool/requests.h"
#include "objgrind/tool/sender.h"
#include "objgrind/tool/syscalls.h"
#include "objgrind/tool/threads.h"
#include "objgrind/tool/turns.h"
#include "objgrind/tool/undecodable.h"
#include "objgrind/tool/values.h"
#include "objgrind/tool/waits.h"
#include "objgrind/tool/whole_puts.h"

/* The engine understands and checks them all. */
static XArray *options;
static Bool counts_as_cachegrind;

/*
 * The linker puts this in place of Valgrind's DWARF reader, which is slow, and which in 3.19 gives
 * up on clang's output and on split DWARF. The engine reads DWARF itself.
 */
void __wrap_vgModuleLocal_read_debuginfo_dwarf3(void);
void __wrap_vgModuleLocal_read_debuginfo_dwarf3(void)
{
}

/* Checking the IR's types is a fifth of translation. --sanity-level=2 brings it back. */
__typeof__(sanityCheckIRSB) __wrap_sanityCheckIRSB, __real_sanityCheckIRSB;
void __wrap_sanityCheckIRSB(const IRSB *block, const HChar *caller, Bool flat, IRType guest_word)
{
    if (VG_(clo_sanity_level) > 1)
        __real_sanityCheckIRSB(block, caller, flat, guest_word);
}

/* Valgrind's own symbols serve only if it crashes itself. --sanity-level=2 reads them too. */
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool may_be_own, Int file);
ULong __real_vgPlain_di_notify_mmap(Addr address, Bool may_be_own, Int file);
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool may_be_own, Int file)
{
    return __real_vgPlain_di_notify_mmap(address, may_be_own && VG_(clo_sanity_level) > 1, file);
}

/* Valgrind's translations and their tables are large, and are used all over. */
SysRes __wrap_vgPlain_am_mmap_anon_float_valgrind(SizeT bytes);
SysRes __real_vgPlain_am_mmap_anon_float_valgrind(SizeT bytes);
SysRes __wrap_vgPlain_am_mmap_anon_float_valgrind(SizeT bytes)
{
    enum {
        LARGE = 4 << 20
    };
    SysRes result = __real_vgPlain_am_mmap_anon_float_valgrind(bytes);
    if (bytes >= LARGE && !sr_isError(result))
        raw_syscall(__NR_madvise, sr_Res(result), bytes, MADV_HUGEPAGE, 0);
    return result;
}

static Bool take_option(const HChar *option)
{
    if (VG_(Clo_Mode)() != cloP)
        return False;
    if (codegen_take_option(option))
        return True;
    VG_(set_Clo_Recognised)();
    VG_(addToXA)(options, &option);
    if (VG_STREQN(8, option, "--model="))
        counts_as_cachegrind = VG_STREQ(option, "--model=cachegrind");
    return True;
}

static void print_usage(void)
{
    VG_(printf)("%s", RECORDING_USAGE);
}

static void print_debug_usage(void)
{
    VG_(printf)
    ("    --fast-code-bytes=N         translate all anew after so much fast code [72 MiB]\n");
}

static void start(void)
{
    const HChar *end = NULL;
    VG_(addToXA)(options, &end);
    values_init(VG_(indexXA)(options, 0));
    sender_start(VG_(indexXA)(options, 0));

    /* Chasing counts instructions that were not run, as Cachegrind does. */
    VG_(clo_vex_control).guest_chase &= counts_as_cachegrind;
    /* Keeps every load, and lets a block be cut short: see remove_dead_puts. */
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdAllregsAtEachInsn;
    VG_(clo_px_file_backed) = VexRegUpdAllregsAtEachInsn;

    /* Nearly every access would then be a call, which costs more from our code. */
    if (!values_are_watched())
        codegen_start();
    mappings_widen_break();
    allocators_init();
    threads_init();
    if (!counts_as_cachegrind)
        turns_enable();
}

static IRSB *translate(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
                       const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                       IRType host_word)
{
    block = widen_puts(block);
    block = waits_instrument(block, values_instrument(block, instrument_block(block)),
                             extents->base[0]);
    explain_undecodable(block);
    remove_dead_puts(block, codegen_is_on());
    return block;
}

static void finish(Int exit_status)
{
    if (VG_(clo_stats))
        codegen_print_statistics();
    sender_request(MESSAGE_EXIT);
}

static void describe_tool(void)
{
    VG_(details_name)("objgrind");
    VG_(details_version)(PACKAGE_VERSION);
    VG_(details_description)("a data-centric cache profiler");
    VG_(details_copyright_author)("Copyright (C) the objgrind developers, and GNU GPL'd.");
    VG_(details_bug_reports_to)("the objgrind developers");
    VG_(details_avg_translation_sizeB)(300);

    options = VG_(newXA)(VG_(malloc), "objgrind.options", VG_(free), sizeof(const HChar *));
    VG_(basic_tool_funcs)(start, translate, finish);
    VG_(needs_command_line_options)(take_option, print_usage, print_debug_usage);
    VG_(needs_client_requests)(requests_handle);
    codegen_track();
    mappings_track();
    threads_track();
    syscalls_track();
}

VG_DETERMINE_INTERFACE_VERSION(describe_tool)
