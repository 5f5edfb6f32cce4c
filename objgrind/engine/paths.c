#include "objgrind/engine/paths.h"

enum {
    SIGHTINGS_NEEDED = 16,
    /* Making a path takes about as long as counting a quarter as many words. */
    PATH_PRICE = 8192,
    MOST_CREDIT = 1024 * PATH_PRICE,
    PATH_BYTES = MAX_PATHS * sizeof(struct path),
};

static void empty_path(struct path *path)
{
    *path = (struct path){.fetches = 1};
    for (unsigned word = 0; word < WINDOW_WORDS; word++)
        path_set_bounds(path, word, 0, 0);
}

void paths_init(struct paths *paths)
{
    *paths = (struct paths){.all = sparse_alloc(PATH_BYTES), .count = 1, .credit = MOST_CREDIT};
    empty_path(paths->all);
}

void paths_deinit(struct paths *paths)
{
    sparse_free(paths->all, PATH_BYTES);
}

bool paths_want(struct paths *paths, uint32_t hash)
{
    struct path_candidate *candidate = &paths->candidates[(hash >> 16) % PATH_CANDIDATES];
    unsigned sightings = candidate->tag == (uint16_t)hash ? candidate->sightings + 1 : 1;
    *candidate = (struct path_candidate){hash, sightings};
    if (likely(sightings != SIGHTINGS_NEEDED))
        return false;
    candidate->sightings = 0;
    if (paths->credit < PATH_PRICE)
        return false;
    paths->credit = min(paths->credit, MOST_CREDIT) - PATH_PRICE;
    return true;
}

uint32_t paths_next(struct paths *paths)
{
    paths->latest = paths->latest % (MAX_PATHS - 1) + 1;
    paths->count = max(paths->count, paths->latest + 1);
    return paths->latest;
}

/*
 * Looks up a plain call or jump now, and follows it through a stub if the window shows where that
 * leads. Sets `entered` to the last run whose entry that deals with.
 */
static enum transfer_kind look_up_entry(struct passages *passages, const uint64_t *caller,
                                        const uint64_t *last_run, const uint64_t **entered,
                                        uint32_t *edge)
{
    const uint64_t *callee = caller + 1 + fetch_accesses(*caller);
    struct passage call =
        *passage_between(passages, fetch_segment(*caller), fetch_segment(*callee));
    if (call.kind == PASSAGE_WITHIN || !call.is_plain ||
        passages->code->states[fetch_segment(*caller)].roles & ROLE_STUB)
        return TRANSFER_ENTRY;
    if (call.to_stub && callee < last_run) {
        const uint64_t *target = callee + 1 + fetch_accesses(*callee);
        struct passage jump =
            *passage_between(passages, fetch_segment(*callee), fetch_segment(*target));
        if (passages->code->states[fetch_segment(*target)].roles & ROLE_ENTERS &&
            jump.kind == PASSAGE_JUMP && jump.is_plain)
            callee = target;
    }
    *edge = passage_edge(passages, fetch_segment(*caller), fetch_segment(*callee));
    *entered = callee;
    return call.kind == PASSAGE_CALL ? TRANSFER_CALL : TRANSFER_JUMP;
}

/* False if there are too many. */
static bool list_transfers(struct path *path, const uint64_t *window, struct passages *passages)
{
    const struct segment_state *states = passages->code->states;
    const uint64_t *last_run = run_before(window + WINDOW_WORDS), *entered = NULL;
    for (const uint64_t *run = window, *next; run < last_run; run = next) {
        next = run + 1 + fetch_accesses(*run);
        path->weight += states[fetch_segment(*run)].weight;
        enum transfer_kind kind =
            transfer_between(states[fetch_segment(*run)].roles, states[fetch_segment(*next)].roles);
        if (kind == NO_TRANSFER || next == entered)
            continue;
        if (path->transfer_count == PATH_TRANSFERS)
            return false;
        uint32_t *edge = &path->edges[path->transfer_count];
        if (kind == TRANSFER_ENTRY)
            kind = look_up_entry(passages, run, last_run, &entered, edge);
        path->transfers[path->transfer_count++] = path->weight + kind;
    }
    return true;
}

void paths_remember(struct paths *paths, uint32_t index, const uint64_t *window, uint32_t hash,
                    struct passages *passages)
{
    struct path *path = &paths->all[index];
    empty_path(path);
    if (!list_transfers(path, window, passages))
        return;
    for (unsigned word = 0; word <= weight_words(path->weight); word++) {
        if (word_is_fetch(window[word])) {
            path->fetches |= 1U << word;
            path_set_bounds(path, word, window[word], 1);
        } else {
            path->accesses |= 1U << word;
        }
    }
    *paths_entry(paths, hash) = index;
}

void path_sweep(struct path *path, struct code *code)
{
    for (unsigned word = 0; path->runs && word < weight_words(path->weight); word++) {
        uint64_t fetch = (uint64_t)path->high[path_lane(word)] << 32;
        if (path->fetches >> word & 1)
            code->details.items[fetch_segment(fetch)].swept_runs += path->runs;
    }
    path->runs = 0;
}
