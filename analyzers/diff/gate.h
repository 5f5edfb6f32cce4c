/* Limits on growth, which make the comparison a check for CI. */
#pragma once

#include "analyzers/diff/match.h"
#include "analyzers/report/document.h"

struct limit {
    char measure[32];
    int64_t millionths; /* Of the old total; negative demands a fall */
};

struct gate {
    VECTOR(struct limit) limits;
    unsigned failures; /* Set by add_gate */
};

/* "D1mr:2%". */
MUST_CHECK struct error *gate_add_limit(struct gate *gate, const char *text);
/* Refuses profiles on which a limit could pass for want of a measurement. */
MUST_CHECK struct error *gate_check_profiles(const struct gate *gate,
                                             const struct comparison *comparison);
void add_gate(struct document *document, const struct comparison *comparison, struct gate *gate);

static inline void gate_deinit(struct gate *gate)
{
    vector_free(&gate->limits);
}
