#include "analyzers/order/placing.h"
#include "tests/unit/unit.h"

enum {
    LINE = 64
};

static void add_procedure(struct units *units, uint64_t bytes, uint64_t heat)
{
    vector_push(&units->all, {HOME_TEXT, bytes, 16, .heat = heat});
}

/* A bit for each colour. */
static uint64_t colours_of(const struct units *units, const struct link_layout *layout,
                           uint32_t unit, unsigned sets)
{
    uint64_t colours = 0;
    vector_for_each (placed, &layout->sections[HOME_TEXT].units) {
        for (uint64_t at = 0; placed->unit == unit && at < units->all.items[unit].bytes; at += LINE)
            colours |= 1ULL << (placed->offset + at) / LINE % sets;
    }
    return colours;
}

/* The example of Hashemi, Kaeli and Calder. */
static void add_example(struct units *units)
{
    enum {
        A,
        B,
        C,
        D,
        E,
        F,
        G
    };
    static const unsigned lines[] = {[A] = 1, [B] = 1, [C] = 2, [D] = 2, [E] = 2, [F] = 1, [G] = 2};
    static const struct call_weight edges[] = {
        {E, C, 100}, {A, B, 90}, {B, C, 80}, {C, D, 70}, {A, E, 40}};
    for (unsigned i = A; i <= G; i++)
        add_procedure(units, (uint64_t)lines[i] * LINE, i < F);
    for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
        vector_push(&units->edges, edges[i]);
}

TEST(no_edge_of_the_example_shares_a_colour)
{
    CLEANUP(units_deinit) struct units units = {0};
    CLEANUP(link_layout_deinit) struct link_layout layout = {0};
    add_example(&units);
    colour_procedures(&units, &(struct cache_geometry){4UL * LINE, 1, .line = LINE}, &layout);
    vector_for_each (edge, &units.edges) {
        uint64_t from = colours_of(&units, &layout, edge->from, 4);
        uint64_t to = colours_of(&units, &layout, edge->to, 4);
        ck_assert(from && to && !(from & to));
    }
    /* The cold two fill the gaps, and no line is wasted. */
    ck_assert_uint_eq(layout.sections[HOME_TEXT].units.count, 7);
    ck_assert_uint_eq(layout.sections[HOME_TEXT].bytes, 11UL * LINE);
}

TEST(ways_enough_need_no_gaps)
{
    CLEANUP(units_deinit) struct units units = {0};
    CLEANUP(link_layout_deinit) struct link_layout layout = {0};
    add_example(&units);
    colour_procedures(&units, &(struct cache_geometry){16UL * LINE, 4, .line = LINE}, &layout);
    ck_assert_uint_eq(layout.sections[HOME_TEXT].bytes, 8UL * LINE);
}

TEST(a_callee_follows_its_commonest_caller)
{
    CLEANUP(units_deinit) struct units units = {0};
    CLEANUP(link_layout_deinit) struct link_layout layout = {0};
    static const unsigned heats[] = {50, 90, 100, 0}, wanted[] = {2, 0, 1};
    for (size_t i = 0; i < ARRAY_SIZE(heats); i++)
        add_procedure(&units, LINE, heats[i] + (i == 2) * 100);
    vector_push(&units.edges, {2, 0, 30});
    vector_push(&units.edges, {1, 0, 20});
    cluster_call_chains(&units, &layout);
    ck_assert_uint_eq(layout.sections[HOME_TEXT].units.count, ARRAY_SIZE(wanted));
    for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
        ck_assert_uint_eq(layout.sections[HOME_TEXT].units.items[i].unit, wanted[i]);
}

static void assert_places_each_once(const struct units *units, const struct link_layout *layout)
{
    AUTO_FREE unsigned *times = xcalloc(units->all.count, sizeof(*times));
    vector_for_each (placed, &layout->sections[HOME_TEXT].units)
        times[placed->unit]++;
    for (size_t i = 0; i < units->all.count; i++)
        ck_assert(units->all.items[i].heat ? times[i] == 1 : times[i] <= 1);
}

TEST_ROUNDS(any_graph_places_each_hot_procedure_once, 20)
{
    uint64_t seed = _i;
    CLEANUP(units_deinit) struct units units = {0};
    for (unsigned i = 0; i < 200; i++)
        add_procedure(&units, 1 + random_below(&seed, 700),
                      i < 100 ? 1 + random_below(&seed, 999) : 0);
    for (unsigned weight = 300; weight > 0; weight--) {
        uint32_t from = random_below(&seed, 100);
        vector_push(&units.edges, {from, (from + 1 + random_below(&seed, 99)) % 100, weight});
    }
    CLEANUP(link_layout_deinit) struct link_layout coloured = {0};
    CLEANUP(link_layout_deinit) struct link_layout clustered = {0};
    colour_procedures(
        &units, &(struct cache_geometry){48UL * LINE * (1 + _i % 2), 1 + _i % 2, .line = LINE},
        &coloured);
    cluster_call_chains(&units, &clustered);
    assert_places_each_once(&units, &coloured);
    assert_places_each_once(&units, &clustered);
}
