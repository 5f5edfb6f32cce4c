/* The parts of ledger_take that live in files of their own. Positions are indices of runs. */
#pragma once

#include "objgrind/engine/ledger.h"

/* Charges the accesses before `position` to the objects as they now lie. */
void ledger_charge_until(struct ledger *ledger, uint32_t position);
/* Call after a change to switched_on or toggling_frames. */
void ledger_update_collecting(struct ledger *ledger, uint32_t position);
/* Applies a record that is no run. */
void ledger_apply_note(struct ledger *ledger, uint32_t position, const uint64_t *record);
