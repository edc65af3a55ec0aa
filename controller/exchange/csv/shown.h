/* What `iolab show --format csv` writes, which has its factors packed into two columns. */
#pragma once

#include "controller/exchange/csv/sheet.h"

/*
 * If the sheet is one of those, gives each axis and label a column, and drops the columns that only
 * identify rows. Any other is left as it is.
 */
int shown_unpack(struct sheet *sheet, struct arena *arena, struct error *err);
