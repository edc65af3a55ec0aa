#include "proto/program.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"

int program_read_grant(const char *text, struct program_grant *grant, struct arena *arena,
                       struct error *err)
{
    /* A local run names a program by the path that was typed, which may itself hold a '='. */
    const char *equals = strstr(text, "=/") ? strstr(text, "=/") : strchr(text, '=');

    grant->path = arena_strdup(arena, equals ? equals + 1 : text);
    grant->name = equals ? arena_strndup(arena, text, (size_t)(equals - text))
                         : arena_strdup(arena, program_base_name(text));
    if (!*grant->name || !*grant->path || !text_is_plain(text))
        return fail(err, "write it as NAME=PATH, in plain text");
    return 0;
}

bool program_answers_to(const char *name, const char *path, const char *program)
{
    return !strcmp(program, name) || !strcmp(program, path) ||
           (text_starts_with(program, "./") && !strcmp(program + 2, name));
}

const char *program_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

int program_check_file(const char *path, struct error *err)
{
    struct stat about;

    if (stat(path, &about))
        return refuse(err, "cannot run %s: %s; build it, or check the path", path, strerror(errno));
    if (!S_ISREG(about.st_mode))
        return refuse(err, "%s is not a regular file; name a program", path);
    if (access(path, X_OK))
        return refuse(err, "%s may not be executed; chmod +x it, or move it off a noexec mount",
                      path);
    return 0;
}

char *program_hash(const char *path, struct arena *arena)
{
    unsigned char block[16384], hash[crypto_hash_sha256_BYTES];
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char hex[2 * sizeof hash + 1];
    crypto_hash_sha256_state state;
    struct stat about;
    ssize_t got = -1;

    if (fd < 0)
        return NULL;
    crypto_hash_sha256_init(&state);
    if (!fstat(fd, &about) && S_ISREG(about.st_mode))
        while ((got = read(fd, block, sizeof block)) > 0)
            crypto_hash_sha256_update(&state, block, (size_t)got);
    close(fd);
    crypto_hash_sha256_final(&state, hash);
    return got ? NULL : arena_strdup(arena, sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
}
