#include "objgrind/sim/stack_distances.h"

#include <emmintrin.h>

enum {
    SETS_BYTES = (STACK_WAYS << STACK_SHAPES) * sizeof(uint32_t),
    QUARTERS = STACK_WAYS / 4,
    FEWEST_TURN_WORDS = 64,
};

void stack_distances_init(struct stack_distances *stacks, uint32_t line_bytes)
{
    *stacks = (struct stack_distances){.sets = sparse_alloc(SETS_BYTES)};
    sparse_use_huge_pages(stacks->sets, SETS_BYTES);
    struct cache_geometry widest = {(uint64_t)line_bytes << (STACK_SHAPES - 1), 1,
                                    .line = line_bytes};
    line_keys_init(&stacks->keys, &widest);
}

void stack_distances_deinit(struct stack_distances *stacks)
{
    line_keys_deinit(&stacks->keys);
    sparse_free(stacks->sets, SETS_BYTES);
    index_map_deinit(&stacks->lines);
    vector_free(&stacks->turns);
    vector_free(&stacks->is_out);
    vector_free(&stacks->returned);
}

static inline unsigned depth_in(const uint32_t *set, uint32_t tag)
{
    const __m128i *ways = (const __m128i *)set, wanted = _mm_set1_epi32((int)tag);
    __m128i low =
        _mm_packs_epi32(_mm_cmpeq_epi32(ways[0], wanted), _mm_cmpeq_epi32(ways[1], wanted));
    __m128i high =
        _mm_packs_epi32(_mm_cmpeq_epi32(ways[2], wanted), _mm_cmpeq_epi32(ways[3], wanted));
    return __builtin_ctz(_mm_movemask_epi8(_mm_packs_epi16(low, high)) | 1U << STACK_WAYS);
}

/* Puts `value` first, and moves the entries down as far as `depth`. */
static inline void move_to_front(uint32_t *set, uint32_t value, unsigned depth)
{
    __m128i carried = _mm_cvtsi32_si128((int)value), limit = _mm_set1_epi32((int)depth + 1);
#pragma GCC unroll 4
    for (int i = 0; i < QUARTERS; i++) {
        __m128i old = _mm_loadu_si128((__m128i *)set + i);
        __m128i moves =
            _mm_cmplt_epi32(_mm_setr_epi32(4 * i, 4 * i + 1, 4 * i + 2, 4 * i + 3), limit);
        _mm_storeu_si128((__m128i *)set + i,
                         (moves & (_mm_slli_si128(old, 4) | carried)) | (~moves & old));
        carried = _mm_srli_si128(old, 12);
    }
}

/* Of the numbers below `turn`, how many belong to lines that are still out. */
static uint32_t out_before(const struct stack_distances *stacks, uint32_t turn)
{
    uint32_t count = turn / 64 * 64;
    for (uint32_t node = turn / 64; node; node &= node - 1)
        count -= stacks->returned.items[node - 1];
    return count +
           __builtin_popcountll(stacks->is_out.items[turn / 64] & ((1ULL << turn % 64) - 1));
}

/* Closes the gaps between the numbers, so that memory follows the lines and not the accesses. */
static void renumber(struct stack_distances *stacks)
{
    vector_for_each (turn, &stacks->turns)
        *turn = *turn == NO_INDEX ? NO_INDEX : out_before(stacks, *turn);
    uint32_t count = stacks->next_turn -= stacks->returned_count;
    stacks->returned_count = stacks->returned.count = stacks->is_out.count = 0;
    vector_resize(&stacks->returned, count / 8 + FEWEST_TURN_WORDS);
    vector_resize(&stacks->is_out, stacks->returned.count);
    memset(stacks->is_out.items, 0xff, count / 64 * sizeof(uint64_t));
    stacks->is_out.items[count / 64] = (1ULL << count % 64) - 1;
}

static void send_out(struct stack_distances *stacks, uint32_t line)
{
    if (stacks->next_turn == 64 * stacks->is_out.count)
        renumber(stacks);
    uint32_t turn = stacks->turns.items[line] = stacks->next_turn++;
    stacks->is_out.items[turn / 64] |= 1ULL << turn % 64;
}

/* Gives the line's depth. */
static uint32_t bring_back(struct stack_distances *stacks, uint32_t line)
{
    uint32_t turn = stacks->turns.items[line];
    stacks->turns.items[line] = NO_INDEX;
    stacks->is_out.items[turn / 64] &= ~(1ULL << turn % 64);
    stacks->returned_count++;
    for (uint32_t node = turn / 64 + 1; node <= stacks->returned.count; node += node & -node)
        stacks->returned.items[node - 1]++;
    return STACK_WAYS + stacks->next_turn - stacks->returned_count - out_before(stacks, turn);
}

static uint32_t overall_depth(struct stack_distances *stacks, uint32_t key, unsigned front_depth)
{
    if (front_depth < STACK_WAYS) {
        move_to_front(stacks->front_lines, stacks->front_lines[front_depth], front_depth);
        return front_depth;
    }
    size_t known = stacks->turns.count;
    uint32_t line = index_map_intern(&stacks->lines, key, known);
    uint32_t depth = line < known ? bring_back(stacks, line) : NEVER_TOUCHED;
    if (line == known)
        vector_push(&stacks->turns, NO_INDEX);
    if (known >= STACK_WAYS)
        send_out(stacks, stacks->front_lines[STACK_WAYS - 1]);
    move_to_front(stacks->front_lines, line, STACK_WAYS);
    return depth;
}

static void touch_line(struct stack_distances *stacks, uint64_t line, struct stack_depths *depths)
{
    uint32_t key = line_key(&stacks->keys, line);
    unsigned shape = 0;
    /* A line that is the latest of its set is so in each part of that set, so few go far. */
    for (; shape < STACK_SHAPES; shape++) {
        uint32_t sets = 1U << shape;
        uint32_t *set = stacks->sets + (size_t)(sets + (key & (sets - 1))) * STACK_WAYS;
        if (set[0] == ~key)
            break;
        depths->in_set[shape] = depth_in(set, ~key);
        move_to_front(set, ~key, depths->in_set[shape]);
    }
    depths->shapes = shape;
    depths->overall = shape ? overall_depth(stacks, key, depths->in_set[0]) : 0;
}

void stack_distances_access(struct stack_distances *stacks, uint64_t first_byte, uint64_t last_byte,
                            struct stack_depths *depths)
{
    touch_line(stacks, first_byte >> stacks->keys.shift, depths);
    if (likely(!((first_byte ^ last_byte) >> stacks->keys.shift)))
        return;
    struct stack_depths second;
    touch_line(stacks, last_byte >> stacks->keys.shift, &second);
    for (unsigned shape = 0; shape < second.shapes; shape++) {
        if (shape >= depths->shapes || second.in_set[shape] > depths->in_set[shape])
            depths->in_set[shape] = second.in_set[shape];
    }
    depths->shapes = max(depths->shapes, second.shapes);
    depths->overall = max(depths->overall, second.overall);
}
