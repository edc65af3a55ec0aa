#include "proto/keys.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zmq.h>

#include "proto/files.h"

#define Z85_SIZE 41

struct key_text key_format(const struct key *key)
{
    struct key_text out;

    for (size_t i = 0; i < KEY_BYTES; i++)
        snprintf(out.text + 2 * i, 3, "%02x", key->bytes[i]);
    return out;
}

int key_parse(const char *text, struct key *key, struct error *err)
{
    size_t length = strlen(text);

    if (length != sizeof(struct key_text) - 1)
        return fail(err, "a key is 64 hexadecimal digits, and this has %zu characters", length);
    if (strspn(text, "0123456789abcdefABCDEF") != length)
        return fail(err, "a key is 64 hexadecimal digits, and this has other characters");
    for (size_t i = 0; i < KEY_BYTES; i++)
        key->bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    return 0;
}

bool key_equal(const struct key *a, const struct key *b)
{
    return memcmp(a->bytes, b->bytes, KEY_BYTES) == 0;
}

static int make_secret(const char *path, struct error *err)
{
    char public_z85[Z85_SIZE], secret_z85[Z85_SIZE];
    struct key_text line;
    struct key secret;

    if (zmq_curve_keypair(public_z85, secret_z85) || !zmq_z85_decode(secret.bytes, secret_z85))
        return fail(err, "this libzmq cannot make keys; install one built with CURVE");
    line = key_format(&secret);
    line.text[sizeof line.text - 1] = '\n';
    return file_create_once(path, line.text, sizeof line.text, err);
}

static int read_secret(const char *path, struct key *secret, struct error *err)
{
    struct text contents = {0};
    struct stat about;
    int status = 0;

    if (stat(path, &about) || file_read(path, 4096, &contents))
        status = fail_code(err, errno, "cannot read %s", path);
    else if (about.st_mode & 077)
        status = fail(err, "%s is a secret that other users can reach; chmod 600 it", path);
    else if (key_parse(text_trim(contents.data), secret, err))
        status = fail(err, "%s is damaged; restore it, or remove it to get a new key", path);
    text_free(&contents);
    return status;
}

static int derive_public(struct keypair *pair, struct error *err)
{
    char public_z85[Z85_SIZE], secret_z85[Z85_SIZE];

    if (!zmq_z85_encode(secret_z85, pair->secret_key.bytes, KEY_BYTES) ||
        zmq_curve_public(public_z85, secret_z85) ||
        !zmq_z85_decode(pair->public_key.bytes, public_z85))
        return fail(err, "this libzmq cannot use keys; install one built with CURVE");
    return 0;
}

int keypair_load(const char *directory, struct keypair *pair, struct error *err)
{
    char *path = xprintf("%s/secret.key", directory);
    struct stat about;
    int status = file_make_directories(directory, err);

    if (!status && lstat(path, &about))
        status = make_secret(path, err);
    if (!status)
        status = read_secret(path, &pair->secret_key, err);
    free(path);
    return status ? status : derive_public(pair, err);
}
