#include "objgrind/sim/stack_distances.h"
#include "tests/unit/unit.h"

enum {
    LINE = 64,
    LINES = 300
};

struct naive_stack {
    uint64_t lines[LINES + LINES];
    size_t count;
};

/* Raises `depths` to this line's, by one list of all lines in order of use. */
static void naive_touch(struct naive_stack *stack, uint64_t line, struct stack_depths *depths)
{
    size_t place = 0;
    while (place < stack->count && stack->lines[place] != line)
        place++;
    bool is_new = place == stack->count;
    depths->overall = max(depths->overall, is_new ? NEVER_TOUCHED : place);
    for (unsigned shape = 0; shape < STACK_SHAPES; shape++) {
        unsigned depth = is_new ? STACK_WAYS : 0;
        for (size_t i = 0; i < place && depth < STACK_WAYS; i++)
            depth += (stack->lines[i] ^ line) % (1U << shape) == 0;
        depths->in_set[shape] = max(depths->in_set[shape], depth);
    }
    stack->count += is_new;
    memmove(stack->lines + 1, stack->lines, place * sizeof(*stack->lines));
    stack->lines[0] = line;
}

TEST_ROUNDS(depths_are_those_of_one_naive_list, 4)
{
    uint64_t seed = _i, spacing = (uint64_t)LINE << 3 * _i, base = _i % 2 ? 1ULL << 45 : 0;
    struct naive_stack naive = {0};
    CLEANUP(stack_distances_deinit) struct stack_distances stacks;
    stack_distances_init(&stacks, LINE);
    size_t wrong = 0;
    for (int step = 0; step < 12000; step++) {
        uint64_t first = base + spacing * random_below(&seed, 1 + random_below(&seed, LINES)) +
                         random_below(&seed, LINE);
        uint64_t last = first + random_below(&seed, 16);
        struct stack_depths found, wanted = {0};
        stack_distances_access(&stacks, first, last, &found);
        for (uint64_t line = first / LINE; line <= last / LINE; line++)
            naive_touch(&naive, line, &wanted);
        wrong += found.overall != wanted.overall;
        for (unsigned shape = 0; shape < STACK_SHAPES; shape++)
            wrong += (shape < found.shapes ? found.in_set[shape] : 0) != wanted.in_set[shape];
    }
    ck_assert_uint_eq(wrong, 0);
}
