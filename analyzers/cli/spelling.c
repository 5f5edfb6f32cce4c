#include "analyzers/cli/spelling.h"

#include <ctype.h>
#include <string.h>

#include "objgrind/base/attributes.h"

enum {
    LONGEST_WORD = 32
};

static int differ(char a, char b)
{
    return tolower((unsigned char)a) != tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours count one each. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b), cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t least = i + j;
            if (i && j)
                least = min(min(cost[i - 1][j], cost[i][j - 1]) + 1,
                            cost[i - 1][j - 1] + differ(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && !differ(a[i - 1], b[j - 2]) && !differ(a[i - 2], b[j - 1]))
                least = min(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    }
    return cost[rows][columns];
}

void spelling_consider(struct spelling *spelling, const char *word)
{
    size_t length = strlen(spelling->typed);
    if (max(length, strlen(word)) > LONGEST_WORD)
        return;
    size_t distance = edit_distance(spelling->typed, word);
    if (length >= 3 && strncasecmp(spelling->typed, word, length) == 0)
        distance = min(distance, 1);
    if (distance <= (length + 1) / 3 && (!spelling->nearest || distance < spelling->distance))
        *spelling = (struct spelling){spelling->typed, word, distance};
}
