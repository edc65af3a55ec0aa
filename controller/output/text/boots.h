/* What is said of machines as they boot, on standard error. */
#pragma once

#include "common/text.h"
#include "controller/model/boot.h"
#include "controller/output/text/notices.h"

void boots_say_guest_is_up(const char *name, const char *arch, bool is_emulated, bool has_shell);

/* Why a boot failed or ended, and the last few lines of its console. */
void boots_say_failure(const char *machine, const char *why, struct words console);

/* The same during a run, which tells of each kind of failure once. */
void boots_say_crash(struct notices *notices, const char *machine, struct boot_level level,
                     const char *why, struct words console);
