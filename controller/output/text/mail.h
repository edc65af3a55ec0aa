/* A report as plain text, for a mailing list. */
#pragma once

#include "controller/model/report.h"

#define MAIL_SIGNATURE "\n-- \nMeasured with iolab "

void mail_write(const struct report *report, struct text *out);
