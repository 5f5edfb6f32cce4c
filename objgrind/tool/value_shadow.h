/*
 * What has happened to each byte of memory. A dead store is overwritten unread, a silent store
 * writes what was there, and a redundant load gives what the last load of those bytes gave.
 */
#pragma once

#include "objgrind/tool/value_sites.h"

/* Generated code copies here what a store is about to replace. */
extern uint8_t shadow_old_bytes[ACCESS_MAX_BYTES];

/* Each is called just after its access, and so can read the value from memory. */
typedef void access_watcher(struct value_site *site, Addr address);
access_watcher *shadow_watcher(Bool of_store, unsigned bytes);

/* Something else has read the range, or has given it new contents. */
void shadow_note_read(Addr start, SizeT bytes);
void shadow_forget(Addr start, SizeT bytes);

void shadow_init(void);
