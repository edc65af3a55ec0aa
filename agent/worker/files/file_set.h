/*
 * The files of a job that has very many, or that only names them. They have no labels, and are
 * known by their numbers, in a directory that goes when the trial ends. As under fio, all the
 * threads that use one folder share that directory.
 */
#pragma once

#include "agent/worker/board.h"
#include "agent/worker/files/layout.h"

/* Fills in the thread's files, each of which is `directory`, and adds to the size of that. */
int file_set_measure(const Iolab__Job *job, struct thread_layout *thread, struct file *directory,
                     struct arena *arena, struct error *err);

/* Whether the job has a set, whose files must be there before it starts. */
bool file_set_is_laid_out(const Iolab__Job *job);

/* On the thread, once the directory is made. It counts its progress in the cell. */
int file_set_lay_out(const Iolab__Job *job, const struct thread_layout *thread,
                     struct cell *progress, struct error *err);

/* Returns a descriptor, or -1. For a job that only names files, it is the directory's. */
int file_set_open(const Iolab__Job *job, const struct thread_layout *thread, size_t index,
                  int flags, struct error *err);
