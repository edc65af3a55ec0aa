/* The kernel's functions, from /proc/kallsyms. */
#pragma once

#include "agent/os/sampler.h"

/* Fails as unsupported if this process is shown no addresses. */
int functions_check(struct error *err);

/* The number of the function that holds an address. */
uint32_t functions_find(uint64_t address);

/* The length of a symbol's name without its offset, or what the compiler added, such as .isra.0. */
size_t functions_name_length(const char *symbol);
