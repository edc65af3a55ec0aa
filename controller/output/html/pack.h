/* The rows of the page's data, which page/model.js reads. */
#pragma once

#include "controller/output/text/cells.h"

#define VALUE(key, json) ((struct cell){key, .value = (json)})
#define STRING(key, text) cell_text(key, NULL, text)
#define WHOLE(key, number) cell_datum(key, NULL, INTEGER(number))
#define ADD_ROW(array, ...) json_array_append_new(array, cells_object(CELLS(__VA_ARGS__)))

/* Takes over an array of rows, and puts them in less space: a column for each key. */
json_t *pack_rows(json_t *rows);

/* A whole number keeps all its digits, where others are cut to a few. NAN is null. */
json_t *pack_figure(double number);
