/* Writes HTML in which other people's text stays text. */
#pragma once

#include "common/text.h"

/* `pattern` is HTML, and each %s in it is text. It knows no other conversion. */
void markup(struct text *out, const char *pattern, ...) PRINTF(2);

/* A paragraph for each. */
void markup_paragraphs(struct text *out, struct words sentences);

/* The same, with those after the first `most` folded under "And 3 more". */
void markup_some(struct text *out, struct words sentences, size_t most);
