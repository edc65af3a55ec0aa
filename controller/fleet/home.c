#include "controller/fleet/home.h"

#include <libgen.h>
#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/files.h"

char *home_path(const char *name, struct arena *arena, struct error *err)
{
    const char *chosen = getenv("IOLAB_HOME");
    char *home = chosen && *chosen ? file_absolute(chosen)
                                   : file_xdg_path("XDG_DATA_HOME", ".local/share", "iolab");
    char *path = home ? arena_printf(arena, "%s%s%s", home, *name ? "/" : "", name) : NULL;

    if (!home)
        error_set(err, ERROR_FAILED, "HOME is not set, so iolab has nowhere; set IOLAB_HOME");
    free(home);
    return path;
}

int home_keys(struct keypair *keys, struct error *err)
{
    struct arena arena = {0};
    const char *home = home_path("", &arena, err);
    int status = home ? keypair_load(home, keys, err) : -1;

    arena_free(&arena);
    return status;
}

char *home_host_name(struct arena *arena)
{
    struct utsname system;
    char *name = arena_strdup(arena, uname(&system) ? "localhost" : system.nodename);

    text_scrub(name);
    return name;
}

char *home_lab(const struct keypair *keys, struct arena *arena)
{
    return arena_strndup(arena, key_format(&keys->public_key).text, 8);
}

char *home_seal(const struct keypair *keys, struct words words, struct arena *arena)
{
    crypto_generichash_state state;
    struct key seal;

    crypto_generichash_init(&state, keys->secret_key.bytes, KEY_BYTES, KEY_BYTES);
    FOR_EACH (word, words)
        crypto_generichash_update(&state, (const unsigned char *)*word, strlen(*word) + 1);
    crypto_generichash_final(&state, seal.bytes, KEY_BYTES);
    return arena_strdup(arena, key_format(&seal).text);
}

static char *program_directory(struct arena *arena)
{
    char self[PATH_MAX];

    return arena_strdup(arena, realpath("/proc/self/exe", self) ? dirname(self) : "/");
}

const char *home_agent_program(struct arena *arena)
{
    const char *beside = arena_printf(arena, "%s/iolab-agent", program_directory(arena));

    return access(beside, X_OK) ? "iolab-agent" : beside;
}

/* They are beside this program where it was built, and in ../lib/iolab once it is installed. */
char *home_static_program(const char *arch, const char *name, struct arena *arena,
                          struct error *err)
{
    static const char *const places[] = {"", "/../lib/iolab"};
    const char *self = program_directory(arena);

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *path = arena_printf(arena, "%s%s/%s/%s", self, places[i], arch, name);

        if (!access(path, R_OK))
            return path;
    }
    error_set(err, ERROR_FAILED, "the agent for %s has not been built; run `make agents ARCHES=%s`",
              arch, arch);
    return NULL;
}
