#include "objgrind/sampler/data_source.h"

#include <linux/perf_event.h>

#include "objgrind/base/attributes.h"
#include "objgrind/profile/events.h"

/* The older encoding has a bit for each level, and says whether that level hit or missed. */
static int level_from_bits(unsigned bits)
{
    enum {
        BEYOND_CACHES = PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 |
                        PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2 | PERF_MEM_LVL_IO |
                        PERF_MEM_LVL_UNC
    };
    if (bits & BEYOND_CACHES)
        return EVENT_LEVELS;
    if (bits & PERF_MEM_LVL_L3)
        return 2;
    if (bits & (PERF_MEM_LVL_L2 | PERF_MEM_LVL_LFB))
        return 1;
    return bits & PERF_MEM_LVL_L1 ? 0 : UNKNOWN_LEVEL;
}

/* A hit in a fill buffer has missed L1; where its line came from is not told. */
static int level_from_number(unsigned number)
{
    enum {
        /* Newer than the oldest headers that we build with. */
        L2_MISS_BUFFER = 5,
        L0 = 7,
    };
    if (number == PERF_MEM_LVLNUM_L1 || number == L0)
        return 0;
    if (number == PERF_MEM_LVLNUM_L2 || number == PERF_MEM_LVLNUM_LFB)
        return 1;
    bool is_cache = number <= L2_MISS_BUFFER || number == PERF_MEM_LVLNUM_ANY_CACHE;
    return is_cache ? 2 : EVENT_LEVELS;
}

static int levels_missed(union perf_mem_data_src source)
{
    bool has_number = source.mem_lvl_num && source.mem_lvl_num != PERF_MEM_LVLNUM_NA;
    int level =
        has_number ? level_from_number(source.mem_lvl_num) : level_from_bits(source.mem_lvl);
    if (!(source.mem_op & PERF_MEM_OP_LOAD) || level == UNKNOWN_LEVEL)
        return UNKNOWN_LEVEL;
    bool missed = (source.mem_lvl & (PERF_MEM_LVL_MISS | PERF_MEM_LVL_HIT)) == PERF_MEM_LVL_MISS;
    return source.mem_remote ? EVENT_LEVELS : min(level + missed, EVENT_LEVELS);
}

struct data_source data_source_read(uint64_t bits)
{
    union perf_mem_data_src source = {.val = bits};
    return (struct data_source){levels_missed(source), source.mem_op & PERF_MEM_OP_LOAD,
                                source.mem_op & PERF_MEM_OP_STORE,
                                source.mem_snoop & PERF_MEM_SNOOP_HITM};
}
