/* What jansson lacks: values that can be made from any text or number. */
#pragma once

#include <jansson.h>

#include "common/text.h"

/* NULL is null. A path or a database can hold anything, so what is not UTF-8 is scrubbed. */
json_t *json_text(const char *text);
json_t *json_text_or_number(const char *text, bool is_number);
json_t *json_words(struct words words);

/* NAN and infinity are null. */
json_t *json_figure(double number);

/* Compact, with its keys in order. */
char *json_spell(const json_t *value, struct arena *arena);
