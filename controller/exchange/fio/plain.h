/* fio's ordinary output, as people paste it: of fio 2 or 3, in part, indented or quoted. */
#pragma once

#include "controller/exchange/fio/documents.h"

bool fio_plain_is_in(const char *text);

/* As fio_documents_find. */
int fio_plain_read(struct fio_documents *documents, const char *text, struct arena *arena,
                   struct error *err);
