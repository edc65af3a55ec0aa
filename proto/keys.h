/* CURVE keys. They are written in hexadecimal, because Z85 does not survive a shell. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

#define KEY_BYTES 32

struct key {
    uint8_t bytes[KEY_BYTES];
};

struct keypair {
    struct key public_key, secret_key;
};

struct key_text {
    char text[2 * KEY_BYTES + 1];
};

struct key_text key_format(const struct key *key);
int key_parse(const char *text, struct key *key, struct error *err);
bool key_equal(const struct key *a, const struct key *b);

/* A new pair, which is kept nowhere. */
int keypair_make(struct keypair *pair, struct error *err);

/* From its secret key, as key_format writes that. */
int keypair_parse(const char *secret, struct keypair *pair, struct error *err);

/* Reads DIRECTORY/secret.key. On first use it makes the directory and the key, with mode 0600. */
int keypair_load(const char *directory, struct keypair *pair, struct error *err);
