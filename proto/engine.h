/*
 * What both programs need to know of each engine, whether or not this system has it. The code that
 * does the I/O is in agent/engines, and engine_find there refuses an engine that does not match.
 */
#pragma once

#include "proto/operation.h"
#include "proto/wire.h"

struct engine_traits {
    unsigned operations; /* those that it can do, each as OPERATION_BIT */
    bool blocks;         /* it can do one request at a time, and return when that is done */
    bool queues;         /* it can keep several in flight; if it can do both, iodepth decides */
    bool batches;        /* one system call can submit several requests */
    bool maps;           /* it works on memory mappings, and so obeys the map_* options */
    bool moves_nothing;  /* it opens no file and transfers no data */
    bool names_files;    /* it works on whole files, by their names */
    bool takes_flags;    /* it obeys nowait and the like for each request */
    bool runs_program;   /* it takes no requests, and runs someone's program instead */
};

/* A value of Engine that has no row in the table gets traits that can do no operation. */
const struct engine_traits *engine_traits_of(Iolab__Engine engine);

/* As ioengine= has it. */
struct enum_word engine_name(Iolab__Engine engine);
