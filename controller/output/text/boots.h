/* What is said of machines as they boot, on standard error. */
#pragma once

#include "common/text.h"

void boots_say_guest_is_up(const char *name, const char *arch, bool is_emulated, bool has_shell);

/* Why a boot failed or ended, and the last few lines of its console. */
void boots_say_failure(const char *machine, const char *why, struct words console);
