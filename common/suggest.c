#include "common/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/alloc.h"

#define LONGEST 63

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, substitutions, and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t rows, const char *b, size_t columns)
{
    unsigned char cost[LONGEST + 1][LONGEST + 1];

    for (size_t i = 0; i <= rows; i++) {
        for (size_t k = 0; k <= columns; k++) {
            size_t least = MAX(i, k);

            if (i && k) {
                least = cost[i - 1][k - 1] + (size_t)!same(a[i - 1], b[k - 1]);
                least = MIN(least, (size_t)MIN(cost[i - 1][k], cost[i][k - 1]) + 1);
            }
            if (i > 1 && k > 1 && same(a[i - 1], b[k - 2]) && same(a[i - 2], b[k - 1]))
                least = MIN(least, (size_t)cost[i - 2][k - 2] + 1);
            cost[i][k] = (unsigned char)least;
        }
    }
    return cost[rows][columns];
}

static void offer(struct suggestion *suggestion, const char *candidate, size_t length)
{
    size_t typed = strlen(suggestion->typed), distance;

    if (typed > LONGEST || length > LONGEST)
        return;
    distance = edit_distance(suggestion->typed, typed, candidate, length);
    if (distance > (MAX(typed, length) + 1) / 3 ||
        (suggestion->best[0] && distance >= suggestion->distance))
        return;
    suggestion->distance = distance;
    snprintf(suggestion->best, sizeof suggestion->best, "%.*s", (int)length, candidate);
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    offer(suggestion, candidate, strlen(candidate));
}

void suggestion_offer_words(struct suggestion *suggestion, const char *words)
{
    while (words && *(words += strspn(words, " |"))) {
        size_t length = strcspn(words, " |");

        offer(suggestion, words, length);
        words += length;
    }
}

const char *suggestion_or(struct suggestion *suggestion, const char *otherwise)
{
    if (!suggestion->best[0])
        return otherwise;
    snprintf(suggestion->phrase, sizeof suggestion->phrase, "did you mean %s?", suggestion->best);
    return suggestion->phrase;
}
