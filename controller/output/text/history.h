/* Prints histories: for people the answer, the changes and a sparkline each; else the changes. */
#pragma once

#include "controller/model/history.h"
#include "controller/output/text/table.h"

void history_print(const struct format *format, struct history_list histories,
                   struct history_gate gate, double margin);

void history_say_gate(struct history_gate gate, size_t history_count);

const char *history_spell_change(const struct history *history, const struct change *change,
                                 struct arena *arena);
