/*
 * What one copy of a program prints. However much that is, it takes bounded memory: what is kept
 * is the latest figure of each capture, and the last few lines.
 */
#pragma once

#include "agent/worker/program/keeper.h"
#include "common/text.h"
#include "proto/capture.h"

#define TAIL_BYTES 480

struct output {
    const Iolab__Job *job;
    struct capture *captures; /* in the job's order */
    struct {
        struct text unread;
        bool in_long_line;
    } streams[STREAMS];
    char tail[TAIL_BYTES]; /* of both streams, as they came */
    size_t tail_length;
    uint64_t total;
};

int output_open(struct output *output, const Iolab__Job *job, struct arena *arena,
                struct error *err);
void output_add(struct output *output, enum stream stream, const char *bytes, size_t length);

/* Once all is added: gives a figure for each capture, or fails. */
int output_figures(struct output *output, double *figures, struct error *err);

/* Adds the end of the output to the message, on one line. */
void output_quote(const struct output *output, struct error *err);
