/* Other programs that the controller runs: QEMU, mkfs, an owner's own. None outlives it. */
#pragma once

#include <sys/types.h>

#include "common/text.h"
#include "common/wake.h"

struct command_line {
    struct words words; /* the first is the program's path */
    struct {
        int *list;
        size_t count;
    } inherited;
    struct arena *arena;
};

void command_add(struct command_line *command, const char *format, ...) PRINTF(2);

/* Adds each of some words that spaces part. */
void command_add_words(struct command_line *command, const char *words);

/* Lets the program have a descriptor. Returns the path by which it can open that file. */
const char *command_pass(struct command_line *command, int fd);

/* Searches PATH, /usr/sbin and /sbin. If it is not there, the error names its package. */
const char *program_find(const char *name, const char *package, struct arena *arena,
                         struct error *err);

/* One that is zeroed has not been started. */
struct process {
    pid_t pid; /* it leads a group of its own */
    bool is_running;
    int code;         /* once it has ended: its exit code, or 128 and the signal */
    int output;       /* to poll; -1 at its end */
    struct text said; /* the end of its standard output and error */
};

int process_start(struct process *process, const struct command_line *command, struct error *err);

/* Takes in what it has said, without waiting. Returns whether it is still running. */
bool process_poll(struct process *process);

/* Waits for its end; or fails with ERROR_BUSY at an interrupt. */
int process_await(struct process *process, const struct wake *interrupt, struct error *err);

/* Starts it, and waits for its end. Stop it afterwards, whether this succeeds or not. */
int process_run(struct process *process, const struct command_line *command, struct error *err);

/* At most so many of the last lines that are not empty, made safe to print. */
struct words process_last_lines(const struct process *process, size_t most, struct arena *arena);

/* Ends it and its group, and leaves it zeroed. */
void process_stop(struct process *process);
