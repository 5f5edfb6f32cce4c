/* Long output, formatted on all cores and written in order. */
#pragma once

#include <stdio.h>

/* Writes the items from `start` up to `end`. Calls run side by side, each with its own stream. */
typedef void item_writer(const void *data, size_t start, size_t end, FILE *stream);

/*
 * As write(data, 0, count, stream), in pieces of `piece_items`. Pieces of a few hundred kilobytes
 * overlap best. Memory is bounded whatever their size.
 */
void write_in_parallel(FILE *stream, size_t count, size_t piece_items, item_writer *write,
                       const void *data);
