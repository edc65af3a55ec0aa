#include "controller/fleet/inventory.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/files.h"
#include "common/json.h"
#include "common/map.h"
#include "common/suggest.h"
#include "controller/fleet/home.h"
#include "proto/address.h"
#include "proto/bounds.h"

#define FILE_NAME "agents.json"
#define FORMAT_VERSION 1
#define MAX_FILE_BYTES (16u << 20)

static int check_word(const char *what, const char *word, struct error *err)
{
    if (!*word || strlen(word) > MAX_NAME_BYTES || !text_is_plain(word) || strpbrk(word, ", ") ||
        word[0] == '-' || !strcmp(word, "all"))
        return fail(err,
                    "'%s' cannot be a %s; use up to %d bytes with no space or comma, and not "
                    "'all'",
                    word, what, MAX_NAME_BYTES);
    return 0;
}

int inventory_check_name(const char *name, struct error *err)
{
    return check_word("name", name, err);
}

static int check_machine(const struct machine *machine, struct error *err)
{
    struct address address;

    for (size_t i = 0; i < machine->tag_count; i++)
        if (check_word("tag", machine->tags[i], err))
            return -1;
    if (check_word("name", machine->name, err) || address_parse(machine->address, &address, err))
        return -1;
    return address.port
               ? 0
               : fail(err, "%s has port 0; give the one that the agent printed", machine->address);
}

static struct words words_of(const json_t *array, struct arena *arena)
{
    struct words words = {0};

    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *word = json_string_value(json_array_get(array, i));

        *ARENA_PUSH(arena, words.list, words.count) = arena_strdup(arena, word ? word : "");
    }
    return words;
}

static int decode_machine(json_t *entry, struct machine *machine, struct arena *arena,
                          struct error *err)
{
    const char *name, *address, *key, *ssh = NULL, *boot = NULL;
    int is_tunnelled = 0, dials_in = 0;
    struct words tags = words_of(json_object_get(entry, "tags"), arena);

    if (json_unpack(entry, "{ssssss s?s s?s s?i s?b s?b}", "name", &name, "address", &address,
                    "key", &key, "ssh", &ssh, "boot", &boot, "keeper", &machine->keeper, "tunnel",
                    &is_tunnelled, "dials_in", &dials_in))
        return fail(err, "an agent needs a name, an address and a key");
    if (is_tunnelled && (!ssh || dials_in))
        return fail(err, "%s has a tunnel, and so needs `ssh` and cannot dial in", name);
    machine->name = arena_strdup(arena, name);
    machine->address = arena_strdup(arena, address);
    machine->ssh = ssh ? arena_strdup(arena, ssh) : NULL;
    machine->boot = boot ? arena_strdup(arena, boot) : NULL;
    machine->tags = tags.list;
    machine->tag_count = tags.count;
    machine->ssh_options = words_of(json_object_get(entry, "ssh_options"), arena);
    machine->is_tunnelled = is_tunnelled;
    machine->dials_in = dials_in;
    return key_parse(key, &machine->key, err) || check_machine(machine, err) ? -1 : 0;
}

static int decode(const char *text, struct machines *machines, struct arena *arena,
                  struct error *err)
{
    json_error_t syntax;
    json_t *root = json_loads(text + (text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0), 0, &syntax);
    json_t *agents = json_object_get(root, "agents");
    struct map names = {0};
    int status = 0;

    if (!root)
        status = fail(err, "line %d: %s", syntax.line, syntax.text);
    else if (json_integer_value(json_object_get(root, "version")) != FORMAT_VERSION ||
             !json_is_array(agents))
        status = fail(err, "it is not an inventory of version %d", FORMAT_VERSION);
    for (size_t i = 0; !status && i < json_array_size(agents); i++) {
        struct machine *machine = ARENA_PUSH(arena, machines->list, machines->count);

        status = decode_machine(json_array_get(agents, i), machine, arena, err);
        if (!status && !map_add(&names, TUPLE(machine->name), arena))
            status = fail(err, "it has %s twice", machine->name);
    }
    json_decref(root);
    return status;
}

/* A guest's keeper takes it out of the list, unless it is killed. */
static void drop_ended_guests(struct machines *machines)
{
    size_t kept = 0;

    FOR_EACH (machine, *machines)
        if (machine->keeper <= 0 || !kill(machine->keeper, 0) || errno != ESRCH)
            machines->list[kept++] = *machine;
    machines->count = kept;
}

int inventory_load(struct machines *machines, struct arena *arena, struct error *err)
{
    const char *path = home_path(FILE_NAME, arena, err);
    struct text contents = {0};
    int status = 0;

    *machines = (struct machines){0};
    if (!path)
        return -1;
    if (file_read(path, MAX_FILE_BYTES, &contents))
        status = errno == ENOENT ? 0 : fail_code(err, errno, "cannot read %s", path);
    else if (decode(contents.data, machines, arena, err))
        status = fail(err, "%s: %s; correct it, or move it away", path, err->text);
    drop_ended_guests(machines);
    text_free(&contents);
    return status;
}

static json_t *encode_machine(const struct machine *machine)
{
    return json_pack("{ssssssso ss* ss* so* so* so* so*}", "name", machine->name, "address",
                     machine->address, "key", key_format(&machine->key).text, "tags",
                     json_words((struct words){machine->tags, machine->tag_count}), "ssh",
                     machine->ssh, "boot", machine->boot, "keeper",
                     machine->keeper ? json_integer(machine->keeper) : NULL, "ssh_options",
                     machine->ssh_options.count ? json_words(machine->ssh_options) : NULL, "tunnel",
                     machine->is_tunnelled ? json_true() : NULL, "dials_in",
                     machine->dials_in ? json_true() : NULL);
}

static int save(const struct machines *machines, struct arena *arena, struct error *err)
{
    json_t *agents = json_array(),
           *root = json_pack("{siso}", "version", FORMAT_VERSION, "agents", agents);
    char *text, *contents;

    FOR_EACH (machine, *machines)
        json_array_append_new(agents, encode_machine(machine));
    text = json_dumps(root, JSON_INDENT(2));
    json_decref(root);
    if (!text)
        return fail(err, "out of memory");
    contents = arena_printf(arena, "%s\n", text);
    free(text);
    return file_replace(home_path(FILE_NAME, arena, err), contents, strlen(contents), err);
}

/* Returns a descriptor whose closing unlocks it, so that two edits at once both count. */
static int lock_inventory(struct arena *arena, struct error *err)
{
    const char *home = home_path("", arena, err), *path;
    int fd;

    if (!home || file_make_directories(home, err))
        return -1;
    path = arena_printf(arena, "%s/" FILE_NAME ".lock", home);
    fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && !flock(fd, LOCK_EX))
        return fd;
    error_set_code(err, errno, "cannot lock %s", path);
    if (fd >= 0)
        close(fd);
    return -1;
}

const struct machine *inventory_find(const struct machines *machines, const char *name)
{
    for (size_t i = 0; i < machines->count; i++)
        if (!strcmp(machines->list[i].name, name))
            return &machines->list[i];
    return NULL;
}

static int unknown_word(const struct machines *all, const char *word, struct error *err)
{
    struct suggestion suggestion = {.typed = word};

    for (size_t i = 0; i < all->count; i++) {
        suggestion_offer(&suggestion, all->list[i].name);
        for (size_t k = 0; k < all->list[i].tag_count; k++)
            suggestion_offer(&suggestion, all->list[i].tags[k]);
    }
    return fail(err, "no machine goes by '%s'; %s", word,
                suggestion_or(&suggestion, "`iolab agents` lists them"));
}

/* Those that dial in share an address, and each tunnel leads to a loopback of its own. */
static bool is_same_agent(const struct machine *a, const struct machine *b)
{
    if (a->dials_in || b->dials_in || a->is_tunnelled || b->is_tunnelled)
        return a->dials_in && b->dials_in && key_equal(&a->key, &b->key);
    return !strcmp(a->address, b->address);
}

/* Puts `machine` in the place of the one called `name`. With NULL, removes that one. */
static int change(struct machines *machines, const char *name, const struct machine *machine,
                  bool *found, struct arena *arena, struct error *err)
{
    size_t at = 0;

    while (at < machines->count && strcmp(machines->list[at].name, name) != 0)
        at++;
    *found = at < machines->count;
    if (!machine && !*found)
        return unknown_word(machines, name, err);
    if (!machine) {
        memmove(&machines->list[at], &machines->list[at + 1],
                (--machines->count - at) * sizeof *machines->list);
        return 0;
    }
    for (size_t i = 0; i < machines->count; i++)
        if (i != at && is_same_agent(&machines->list[i], machine))
            return fail(err, "%s is already registered, as %s; remove that first",
                        machine->dials_in ? "that key" : machine->address, machines->list[i].name);
    *(*found ? &machines->list[at] : ARENA_PUSH(arena, machines->list, machines->count)) = *machine;
    return 0;
}

static int edit(const char *name, const struct machine *machine, bool *found, struct error *err)
{
    struct arena arena = {0};
    struct machines machines;
    int lock = lock_inventory(&arena, err);
    int status = lock < 0 || inventory_load(&machines, &arena, err) ||
                 change(&machines, name, machine, found, &arena, err) ||
                 save(&machines, &arena, err);

    if (lock >= 0)
        close(lock);
    arena_free(&arena);
    return status ? -1 : 0;
}

int inventory_add(const struct machine *machine, bool *replaced, struct error *err)
{
    return check_machine(machine, err) ? -1 : edit(machine->name, machine, replaced, err);
}

int inventory_remove(const char *name, struct error *err)
{
    bool found;

    return edit(name, NULL, &found, err);
}

static bool goes_by(const struct machine *machine, const char *word)
{
    for (size_t i = 0; i < machine->tag_count; i++)
        if (!strcmp(machine->tags[i], word))
            return true;
    return !strcmp(word, "all") || !strcmp(machine->name, word);
}

int inventory_select(const struct machines *all, const char *words, struct machines *chosen,
                     struct arena *arena, struct error *err)
{
    bool *taken = arena_calloc(arena, all->count, sizeof *taken);
    char *rest = arena_strdup(arena, words);

    *chosen = (struct machines){0};
    if (!all->count)
        return fail(err, "no machine is registered; add one with `iolab agents deploy`, or drop "
                         "--on to run here");
    for (char *word; (word = strsep(&rest, ","));) {
        bool any = false;

        word = text_trim(word);
        for (size_t i = 0; i < all->count; i++) {
            if (!goes_by(&all->list[i], word))
                continue;
            if (!taken[i])
                *ARENA_PUSH(arena, chosen->list, chosen->count) = all->list[i];
            any = taken[i] = true;
        }
        if (!any)
            return unknown_word(all, word, err);
    }
    return 0;
}
