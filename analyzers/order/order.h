/* Finds link orders for one module's code and static data, simulates each, and keeps the best. */
#pragma once

#include "analyzers/order/hot_paths.h"
#include "analyzers/order/placing.h"

/* The first is the program as it is. */
enum {
    ORDER_METHODS = 3
};

struct contest {
    struct entrant {
        const char *method;
        struct link_layout layout;
        struct link_trial trial;
    } entrants[ORDER_METHODS];
    const struct entrant *best;
};

/* It must not move. */
struct link_order {
    struct linked_module linked;
    struct units units;
    uint32_t tlb_entries;
    struct contest code, data;
    hot_paths paths;
    struct link_trial closed_up; /* The original order, without cold blocks among the hot */
};

/* Fills a zeroed one. `module` may be NULL. */
MUST_CHECK struct error *link_order_find(struct link_order *order, const struct replay *replay,
                                         const char *module, uint32_t tlb_entries);
void link_order_deinit(struct link_order *order);

/* `script` is where that was written, or NULL. */
void link_order_report(const struct link_order *order, const char *script,
                       struct document *document);
/* A failed write is left in the stream's error flag. */
void link_order_write_script(const struct link_order *order, FILE *stream);
void link_order_write_symbols(const struct link_order *order, FILE *stream);

static inline const struct ordered_section *best_section(const struct link_order *order,
                                                         enum link_home home)
{
    return &(home == HOME_TEXT ? order->code : order->data).best->layout.sections[home];
}
