/* A report as one HTML file: the files of page/, Chart.js, and the data that they draw. */
#pragma once

#include "controller/row.h"

/*
 * Rows in less space: an object with a column for each of the `keys`, which spaces part. A column
 * has its distinct values, and each row's place among them. It takes over the rows.
 */
json_t *page_pack(json_t *rows, const char *keys);

/* The data's `title` and `findings` are also put in as text, for a viewer that runs no scripts. */
void page_write(const json_t *data, struct text *out);
