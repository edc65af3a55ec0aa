/* Text files, however an editor may have saved them. */
#pragma once

#include "common/alloc.h"

/*
 * From UTF-16 if it starts with that byte-order mark, and otherwise from UTF-8. The mark is
 * dropped. NULL if it is not text: it holds a NUL, as UTF-16 without a mark does.
 */
char *encoding_to_utf8(const char *bytes, size_t size, struct arena *arena);

/* Turns every line end into \n, and removes the invisible characters that pasted text brings. */
void encoding_normalise(char *text);
