/*
 * A change to the program that may be worth making: what to tell the user, and what it does to the
 * stream. An analysis proposes candidates from a survey (see the list in
 * analyzers/advise/advise.c), and knows nothing of how they are simulated, ranked or shown.
 */
#pragma once

#include "objgrind/replay/layout.h"

typedef VECTOR(const char *) text_list;

struct candidate {
    const char *kind;         /* "pad-rows" */
    VECTOR(uint32_t) objects; /* Those that it changes, or helps */
    const char *change;       /* A sentence in the source's terms, with no final stop */
    text_list details;        /* Further sentences */
    const char *code;         /* Lines to copy, or NULL */
    int64_t extra_bytes;      /* Its cost in memory */
    uint64_t pad_bytes;       /* For each row, or 0 */
    VECTOR(text_list) groups; /* Of fields, hottest first */
    VECTOR(uint32_t) loops;   /* Those that it changes, outermost first */
    const char *dependence;   /* What in the trace forbids it, or NULL */

    layout_changes layout;
    /* For what a layout cannot do; else NULL. Its stage comes before the layout's. */
    struct stage *(*make_stage)(const struct candidate *candidate, const struct survey *survey,
                                struct stage *next);
    /* May be NULL. Whether that stage, now finished, could do what the change would. */
    bool (*has_worked)(struct stage *stage);
    /* May be NULL. Sees that stage after the candidate has run alone. */
    void (*conclude)(struct candidate *candidate, const struct survey *survey, struct stage *stage);
    void *context;     /* For these */
    bool moves_fields; /* Its stage breaks runs up, and so comes after the others' */

    bool is_promising; /* Too likely to gain to be tried on a sample first */

    struct arena arena; /* For its texts and its context */
    struct costs after; /* The run's totals with this change alone */
};

typedef VECTOR(struct candidate *) candidate_list;

/* Each that is proposed costs a simulation of the whole run, so propose few. */
typedef void candidate_proposer(const struct survey *survey, candidate_list *candidates);

/* Adds one that is zeroed but for its kind. */
struct candidate *candidates_add(candidate_list *candidates, const char *kind);
void candidates_deinit(candidate_list *candidates);

/* Unless it is there already. */
void candidate_add_object(struct candidate *candidate, uint32_t object);
bool candidates_share_an_object(const struct candidate *a, const struct candidate *b);
/* "u", "u and v", "a, b and c", or "a, b, c and 9 more". It lives in the candidate's arena. */
const char *candidate_object_names(struct candidate *candidate, const struct survey *survey);
/* The part of profile_miss_score that is due to conflicts. */
uint64_t conflict_score(const struct profile *profile, const struct costs *costs);
/* Whether a score is enough of the run's for its removal to be worth a simulation. */
bool is_worth_trying(const struct survey *survey, uint64_t miss_score);

/* Candidates that are simulated together. */
struct trial {
    candidate_list members;
    struct costs totals;
    bool is_withdrawn; /* A stage has not worked, and the totals mean nothing */
};

typedef VECTOR(struct trial) trial_list;

/* Simulates each trial, on all cores: over the whole trace, unless the survey `is_sample`. */
MUST_CHECK struct error *trials_run(const struct survey *survey, struct trial *trials,
                                    size_t count);
