/* What the libFuzzer targets share. Each runs in an empty directory: see scripts/fuzz. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A property that must hold for every input. */
#define REQUIRE(condition, why)                                  \
    do {                                                         \
        if (!(condition)) {                                      \
            fprintf(stderr, "%s failed: %s\n", #condition, why); \
            abort();                                             \
        }                                                        \
    } while (0)
