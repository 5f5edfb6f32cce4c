#include "objgrind/engine/bursts.h"

enum {
    POLL_WORDS = 16 * 1024,
    FIRST_LOOK_POLLS = 8,
    NEGLIGIBLE_RATIO = 1024,
    STORM_WORDS = 32, /* A storm has a miss in so many */
    BURST_WORDS = 4096,
    /* Looking at a word costs about ten times what the rest of the engine spends on it. */
    WORDS_FOR_EACH_SEEN = 2048,
    /* An advance for first looks, without which a short run would have no detail at all. */
    ADVANCE_WORDS = 12 * BURST_WORDS,
};

static uint32_t pick_segment(const struct observed_runs *runs, uint64_t random)
{
    size_t misses = runs->misses_end - runs->misses;
    size_t word =
        misses ? runs->misses[random % misses].word : runs->from + random % (runs->to - runs->from);
    while (!word_is_fetch(runs->words[word]))
        word--;
    return fetch_segment(runs->words[word]);
}

bool bursts_poll(struct bursts *bursts, const struct observed_runs *runs)
{
    /* The jitter keeps polls from falling into step with a loop nest. */
    uint64_t random = hash_mix(0, ++bursts->polls);
    bursts->until_poll = POLL_WORDS / 2 + (int64_t)(random >> 32) % POLL_WORDS;
    if (!runs->collecting || runs->to == runs->from)
        return false;
    bool is_stormy =
        STORM_WORDS * (size_t)(runs->misses_end - runs->misses) > runs->to - runs->from;
    struct burst_slot *slot = bursts_slot(bursts, pick_segment(runs, random), is_stormy);
    uint64_t wanted = FIRST_LOOK_POLLS << min(2 * slot->looks, 10);
    if (++slot->polls < max(wanted, bursts->polls / NEGLIGIBLE_RATIO))
        return false;
    /* Later looks are longer, to follow lines that stay long. */
    uint64_t length = BURST_WORDS << min(slot->looks, 2);
    uint64_t allowed = bursts->words / WORDS_FOR_EACH_SEEN + (slot->looks ? 0 : ADVANCE_WORDS);
    if (bursts->spent + length > allowed)
        return false;
    bursts->number++;
    bursts->is_stormy = is_stormy;
    bursts->middle = bursts->spent + length / 2;
    bursts->end = bursts->spent + length;
    return true;
}
