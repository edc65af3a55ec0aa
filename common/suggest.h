/* "Did you mean": finds the known word nearest to a misspelt one. */
#pragma once

#include "common/text.h"

/* Set `typed`, zero the rest, and offer it every candidate. */
struct suggestion {
    const char *typed;
    char best[64]; /* empty while none is near enough */
    size_t distance;
    char phrase[96];
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* Offers each word of a list that is parted by spaces or '|'. */
void suggestion_offer_words(struct suggestion *suggestion, const char *words);

/* "did you mean X?", or `otherwise`. */
const char *suggestion_or(struct suggestion *suggestion, const char *otherwise);
