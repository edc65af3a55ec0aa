/* Opening the results database, and closing it. */
#pragma once

#include "controller/store/store.h"

enum store_mode {
    STORE_READ,  /* the file must exist */
    STORE_WRITE, /* it is made if it does not */
    STORE_COPY,  /* the file is left as it is, and a temporary copy is opened */
};

/*
 * Brings an older database up to date; if that cannot be written, STORE_READ reads a copy. Refuses,
 * unchanged, a newer one or another program's.
 */
struct store *store_open(const char *path, enum store_mode mode, struct error *err);
void store_close(struct store *store);
