/* Turns the ledger's counts, kept by segment, into a profile's rows. */
#pragma once

#include "objgrind/engine/ledger.h"

/* The ledger can go on counting afterwards. */
void export_ledger(struct ledger *ledger, struct profile *profile);
