/* Finds the word that a mistyped one was meant to be. */
#pragma once

#include <stddef.h>

/* Set `typed`, and zero the rest. */
struct spelling {
    const char *typed;
    const char *nearest; /* NULL while no word is near enough */
    size_t distance;
};

/* `word` must outlive the spelling. */
void spelling_consider(struct spelling *spelling, const char *word);
