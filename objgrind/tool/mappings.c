#include "objgrind/tool/mappings.h"

#include "objgrind/tool/allocator_symbols.h"
#include "objgrind/tool/allocators.h"
#include "objgrind/tool/sender.h"

/* Above Valgrind's own memory and below the main stack. */
#define BREAK_START 0x1800000000UL
#define BREAK_BYTES (28UL << 30)

void mappings_widen_break(void)
{
    if (!VG_(am_create_reservation)(BREAK_START + VKI_PAGE_SIZE, BREAK_BYTES, SmLower,
                                    VKI_PAGE_SIZE))
        return;
    UInt protection = VKI_PROT_READ | VKI_PROT_WRITE | VKI_PROT_EXEC;
    if (!sr_isError(VG_(am_mmap_anon_fixed_client)(BREAK_START, VKI_PAGE_SIZE, protection)))
        VG_(brk_base) = VG_(brk_limit) = BREAK_START;
}

/* -1 if the path no longer leads to the file that is mapped. */
static Long file_time(const NSegment *segment, const HChar *path)
{
    struct vg_stat status;
    if (sr_isError(VG_(stat)(path, &status)) || status.ino != segment->ino)
        return -1;
    return status.mtime * 1000000000 + status.mtime_nsec;
}

static void send_mapping(Addr address, SizeT bytes)
{
    const NSegment *segment = VG_(am_find_nsegment)(address);
    if (!segment)
        return;
    const HChar *path = segment->kind == SkAnonC ? NULL : VG_(am_get_filename)(segment);
    if (path)
        allocator_symbols_refresh();
    SEND_TEXT(RECORD_MAP, map_record, path ? path : "", .address = address, .bytes = bytes,
              .file_offset = path ? segment->offset + (address - segment->start) : 0,
              .file_time = path && segment->hasX ? file_time(segment, path) : 0,
              .flags = (segment->hasX ? MAP_IS_EXECUTABLE : 0) |
                       (allocators_running() ? MAP_IS_ALLOCATORS : 0));
}

static void on_map(Addr address, SizeT bytes, Bool readable, Bool writable, Bool executable,
                   ULong debug_handle)
{
    send_mapping(address, bytes);
}

/* Valgrind tells of the old place only later, when both would have counted towards the peak. */
static void on_remap(Addr from, Addr to, SizeT bytes)
{
    SEND(RECORD_UNMAP, range_record, from, bytes);
    send_mapping(to, bytes);
}

static void on_protect(Addr address, SizeT bytes, Bool readable, Bool writable, Bool executable)
{
    const NSegment *segment = VG_(am_find_nsegment)(address);
    if (executable && segment && segment->kind == SkFileC)
        send_mapping(address, bytes);
}

static void on_break_growth(Addr address, SizeT bytes, ThreadId tid)
{
    SEND_TEXT(RECORD_MAP, map_record, "", .address = address, .bytes = bytes,
              .flags = MAP_IS_BREAK | (allocators_running() ? MAP_IS_ALLOCATORS : 0));
}

static void on_unmap(Addr address, SizeT bytes)
{
    allocator_symbols_forget(address, bytes);
    SEND(RECORD_UNMAP, range_record, address, bytes);
}

void mappings_track(void)
{
    VG_(track_new_mem_startup)(on_map);
    VG_(track_new_mem_mmap)(on_map);
    VG_(track_copy_mem_remap)(on_remap);
    VG_(track_change_mem_mprotect)(on_protect);
    VG_(track_new_mem_brk)(on_break_growth);
    VG_(track_die_mem_brk)(on_unmap);
    VG_(track_die_mem_munmap)(on_unmap);
}
