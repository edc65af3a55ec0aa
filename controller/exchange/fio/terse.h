/* fio's terse output, of versions 2 to 5. */
#pragma once

#include "controller/exchange/fio/documents.h"

bool fio_terse_is_in(const char *text);

/* As fio_documents_find. */
int fio_terse_read(struct fio_documents *documents, const char *text, struct arena *arena,
                   struct error *err);
