/* Records what the program maps and unmaps, and gives it room for a brk heap. */
#pragma once

void mappings_track(void);
/* Valgrind stops brk at 8 MB, after which glibc would lay out blocks as it never does natively. */
void mappings_widen_break(void);
