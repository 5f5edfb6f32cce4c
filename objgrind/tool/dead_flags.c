#include "objgrind/tool/dead_flags.h"

#include "objgrind/tool/flag_effects.h"

enum {
    MOST_INSTRUCTIONS = 12
};

Bool flags_are_dead_at(Addr target)
{
    /* Only a file's code will stay as it is. */
    const NSegment *segment = VG_(am_find_nsegment)(target);
    if (!segment || segment->kind != SkFileC || !segment->hasR || segment->hasW)
        return False;
    const UChar *code = (const UChar *)target;
    for (unsigned i = 0; i < MOST_INSTRUCTIONS; i++) {
        if ((Addr)code < segment->start || (Addr)code > segment->end - LONGEST_INSTRUCTION)
            return False;
        enum effect effect = flag_effect_step(&code);
        if (effect <= SETS_ALL)
            return effect == SETS_ALL;
    }
    return False;
}
