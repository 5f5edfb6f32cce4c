#include "analyzers/order/order.h"

/* Less than this is within what the linker's own choices would change. */
static const double least_gain = 0.01;

static void propose(struct link_order *order)
{
    const struct cache_geometry *caches = order->linked.replay->options.machine.caches;
    struct entrant *code = order->code.entrants, *data = order->data.entrants;
    code[0].method = data[0].method = "original";
    code[1].method = "clustering";
    cluster_call_chains(&order->units, &code[1].layout);
    code[2].method = "colouring";
    colour_procedures(&order->units, &caches[CACHE_I1], &code[2].layout);

    struct packing packing = {caches[CACHE_D1], .keeps_lines = order->linked.has_threads};
    data[1].method = "packed";
    pack_variables(&order->units, &packing, &data[1].layout);
    packing.staggers = true;
    data[2].method = "staggered";
    pack_variables(&order->units, &packing, &data[2].layout);
}

/* Each new section is simulated far from all else, where only its offsets matter. */
static void add_moves(const struct units *units, const struct ordered_section *section,
                      uint64_t base, struct link_trial *trial)
{
    vector_for_each (placed, &section->units) {
        uint64_t end = 0;
        grouping_for_each (index, &units->symbols_by_unit, placed->unit) {
            const struct link_symbol *symbol = &units->symbols->items[*index];
            if (symbol->address < end)
                continue;
            end = symbol->address + symbol->bytes;
            vector_push(&trial->moves,
                        {symbol->address, symbol->bytes,
                         base + placed->offset + units->memberships.items[*index].offset});
        }
    }
}

static bool moves_alike(const struct link_trial *a, const struct link_trial *b)
{
    return a->moves.count == b->moves.count &&
           (!a->moves.count ||
            memcmp(a->moves.items, b->moves.items, a->moves.count * sizeof(*a->moves.items)) == 0);
}

typedef VECTOR(struct link_trial *) trial_list;

/* An entrant that is the same as the one before it withdraws. */
static void enter(const struct units *units, struct contest *contest, bool of_data,
                  trial_list *trials)
{
    for (struct entrant *next = contest->entrants; next < contest->entrants + ORDER_METHODS;
         next++) {
        next->trial.of_data = of_data;
        for (uint64_t home = 0; home < HOME_COUNT; home++)
            add_moves(units, &next->layout.sections[home], (1 + home) << 40, &next->trial);
        if (next > contest->entrants && moves_alike(&next->trial, &next[-1].trial))
            next->method = NULL;
        else
            vector_push(trials, &next->trial);
    }
}

static double cost_of(const struct entrant *entrant)
{
    return entrant->trial.misses + entrant->trial.tlb_misses;
}

static void judge(struct contest *contest)
{
    const struct entrant *original = contest->best = contest->entrants;
    for (const struct entrant *next = original + 1; next < original + ORDER_METHODS; next++) {
        if (next->method && cost_of(next) < cost_of(contest->best) &&
            cost_of(next) < cost_of(original) * (1 - least_gain))
            contest->best = next;
    }
}

struct error *link_order_find(struct link_order *order, const struct replay *replay,
                              const char *module, uint32_t tlb_entries)
{
    order->tlb_entries = tlb_entries;
    TRY(linked_module_survey(&order->linked, replay, module));
    units_init(&order->units, &order->linked);
    propose(order);
    hot_paths_find(&order->linked, &order->paths, &order->closed_up);
    AUTO_FREE trial_list trials = {0};
    enter(&order->units, &order->code, false, &trials);
    enter(&order->units, &order->data, true, &trials);
    vector_push(&trials, &order->closed_up);
    TRY(linked_module_try(&order->linked, tlb_entries, trials.items, trials.count));
    judge(&order->code);
    judge(&order->data);
    hot_paths_weigh(&order->paths, &order->code.entrants->trial, &order->closed_up);
    return NULL;
}

static void trial_deinit(struct link_trial *trial)
{
    vector_free(&trial->moves);
    vector_free(&trial->places);
}

static void contest_deinit(struct contest *contest)
{
    for (unsigned i = 0; i < ORDER_METHODS; i++) {
        link_layout_deinit(&contest->entrants[i].layout);
        trial_deinit(&contest->entrants[i].trial);
    }
}

void link_order_deinit(struct link_order *order)
{
    contest_deinit(&order->code);
    contest_deinit(&order->data);
    trial_deinit(&order->closed_up);
    vector_free(&order->paths);
    units_deinit(&order->units);
    linked_module_deinit(&order->linked);
}
