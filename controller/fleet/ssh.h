/* Running a command on another machine, through the user's own ssh and its configuration. */
#pragma once

#include "common/text.h"

/* Refuses a [USER@]HOST that ssh, or a ProxyCommand's shell, could take for anything else. */
int ssh_check_destination(const char *destination, struct error *err);

/* The host that the user's configuration makes of it, or NULL. */
char *ssh_real_host(const char *destination, struct arena *arena, struct error *err);

/*
 * Returns the command's output, or NULL. The remote user's shell reads `command`, so it must hold
 * nothing that a user gave: that goes in `input`. It may be called from several threads.
 */
char *ssh_run(const char *destination, const char *command, const struct text *input,
              struct arena *arena, struct error *err);
