/* Text files, however an editor may have saved them. */
#pragma once

#include "proto/alloc.h"

/* From UTF-8 or UTF-16, with any byte-order mark dropped. NULL if it is not text. */
char *encoding_to_utf8(const char *bytes, size_t size, struct arena *arena);

/* Evens out line ends, and what editors, web pages and mail leave in text unseen. */
void encoding_normalise(char *text);
