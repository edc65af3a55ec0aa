/* Running a command on another machine, through the user's own ssh and its configuration. */
#pragma once

#include "controller/fleet/inventory.h"

/* sshd lets ten log in at once, and they may all go through one jump host. */
#define SSH_AT_A_TIME 8

/* Refuses a [USER@]HOST that ssh, or a ProxyCommand's shell, could take for anything else. */
int ssh_check_destination(const char *destination, struct error *err);

/* Adds the arguments that an option stands for. It is NAME=VALUE, or a flag such as `-J host`. */
int ssh_read_option(const char *option, struct words *arguments, struct arena *arena,
                    struct error *err);

/* ssh's command line, with the machine's own options before `flags`. `command` may be NULL. */
char **ssh_arguments(const struct machine *machine, struct words flags, const char *command,
                     struct arena *arena);

/* The host that the user's configuration makes of its destination, or NULL. */
char *ssh_real_host(const struct machine *machine, struct arena *arena, struct error *err);

/*
 * Returns the command's output, or NULL. The remote user's shell reads `command`, so it must hold
 * nothing that a user gave: that goes in `input`. It may be called from several threads.
 */
char *ssh_run(const struct machine *machine, const char *command, const struct text *input,
              struct arena *arena, struct error *err);
