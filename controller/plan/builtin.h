/* The plans in controller/plan/builtin, which are part of the program. */
#pragma once

#include <stdbool.h>

#include "common/alloc.h"

struct builtin {
    const char *name;
    const char *summary; /* its first line, which is a comment */
};

/* False past the last. */
bool builtin_at(size_t index, struct builtin *builtin, struct arena *arena);

/* NULL if there is no such plan. */
const char *builtin_text(const char *name);
