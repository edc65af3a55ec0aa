#include "proto/keys.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/files.h"

struct key_text key_format(const struct key *key)
{
    struct key_text out;

    sodium_bin2hex(out.text, sizeof out.text, key->bytes, KEY_BYTES);
    return out;
}

int key_parse(const char *text, struct key *key, struct error *err)
{
    size_t length = strlen(text);

    if (length != sizeof(struct key_text) - 1)
        return fail(err, "a key is 64 hexadecimal digits, and this has %zu characters", length);
    if (sodium_hex2bin(key->bytes, KEY_BYTES, text, length, NULL, NULL, NULL))
        return fail(err, "a key is 64 hexadecimal digits, and this has other characters");
    return 0;
}

bool key_equal(const struct key *a, const struct key *b)
{
    return memcmp(a->bytes, b->bytes, KEY_BYTES) == 0;
}

static int start_sodium(struct error *err)
{
    return sodium_init() < 0 ? fail(err, "libsodium cannot start, so there can be no keys") : 0;
}

int keypair_make(struct keypair *pair, struct error *err)
{
    return start_sodium(err) ? -1
                             : crypto_box_keypair(pair->public_key.bytes, pair->secret_key.bytes);
}

int keypair_parse(const char *secret, struct keypair *pair, struct error *err)
{
    if (start_sodium(err) || key_parse(secret, &pair->secret_key, err))
        return -1;
    return crypto_scalarmult_base(pair->public_key.bytes, pair->secret_key.bytes)
               ? fail(err, "that key is unusable")
               : 0;
}

static int make_secret(const char *path, struct error *err)
{
    struct key_text line;
    struct keypair pair;

    if (keypair_make(&pair, err))
        return -1;
    line = key_format(&pair.secret_key);
    line.text[sizeof line.text - 1] = '\n';
    return file_create_once(path, line.text, sizeof line.text, err);
}

static int read_secret(const char *path, struct keypair *pair, struct error *err)
{
    struct text contents = {0};
    struct stat about;
    int status = 0;

    if (stat(path, &about) || file_read(path, 4096, &contents))
        status = fail_code(err, errno, "cannot read %s", path);
    else if (about.st_mode & 077)
        status = fail(err, "%s is a secret that other users can reach; chmod 600 it", path);
    else if (keypair_parse(text_trim(contents.data), pair, err))
        status = fail(err, "%s is damaged; restore it, or remove it to get a new key", path);
    text_free(&contents);
    return status;
}

int keypair_load(const char *directory, struct keypair *pair, struct error *err)
{
    char *path = xprintf("%s/secret.key", directory);
    struct stat about;
    int status = file_make_directories(directory, err);

    if (!status && lstat(path, &about))
        status = make_secret(path, err);
    if (!status)
        status = read_secret(path, pair, err);
    free(path);
    return status;
}
