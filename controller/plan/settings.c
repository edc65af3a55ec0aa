/* The values of the machine's settings, and of what it is booted with. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "common/units.h"
#include "controller/plan/option.h"
#include "controller/plan/values.h"
#include "proto/bounds.h"
#include "proto/settings.h"

/* Elsewhere a suffix would be misread: queue.read_ahead_kb=1m is not 1048576. */
static bool is_in_bytes(const char *name)
{
    return text_ends_with(name, "_bytes") || text_starts_with(name, "cgroup.memory.") ||
           text_starts_with(name, "cgroup.hugetlb.") || !strcmp(name, "cgroup.io.max");
}

/* A word is VALUE or KEY=VALUE. The kernel is sent the digits that it will give back. */
static int read_word(struct value_reader *reader, const char *word, struct text *sent)
{
    const char *equals = strchr(word, '='), *figure = equals ? equals + 1 : word;
    int key = (int)(figure - word);
    uint64_t size;

    if (!is_in_bytes(reader->option->name) || !isdigit((unsigned char)*figure)) {
        text_printf(&reader->canonical, "%s", word);
        text_join(sent, " ", word);
        return 0;
    }
    if (read_size(&reader->numbers, figure, &size, reader->err))
        return -1;
    text_printf(&reader->canonical, "%.*s%s", key, word, spell_size(size).text);
    text_join(sent, " ", arena_printf(reader->arena, "%.*s%" PRIu64, key, word, size));
    return 0;
}

/* A level is best one word, so a cgroup's words may be joined by '+', as mount's options are. */
static int read_words(struct value_reader *reader, char *text, enum setting_kind kind)
{
    const char *gaps = kind == SETTING_MOUNT ? "+, " : kind == SETTING_CGROUP ? "+ " : " ";
    struct text sent = {0};
    int status = 0;

    for (const char *word; !status && (word = strsep(&text, gaps));) {
        if (*word && sent.length)
            text_printf(&reader->canonical, "%c", *gaps);
        status = *word ? read_word(reader, word, &sent) : 0;
    }
    reader->value->message = kind == SETTING_MOUNT ? NULL : text_finish(&sent, reader->arena);
    text_free(&sent);
    return status;
}

static int read_setting(struct value_reader *reader, char *text)
{
    enum setting_kind kind = setting_kind_of(reader->option->name);

    if (strlen(text) > MAX_PATH_BYTES)
        return fail(reader->err, "it is longer than %d bytes; shorten it", MAX_PATH_BYTES);
    for (char *at = text; kind == SETTING_MKFS && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (kind == SETTING_MKFS && !words_contain("ext4 xfs btrfs", text))
        return fail(reader->err, "iolab does not make '%.64s'; choose ext4, xfs or btrfs", text);
    if (kind != SETTING_KNOB)
        return read_words(reader, text, kind);
    text_printf(&reader->canonical, "%s", text);
    reader->value->message = text;
    return 0;
}

static int read_boot(struct value_reader *reader, char *text)
{
    if (strlen(text) > MAX_PATH_BYTES)
        return fail(reader->err, "it is longer than %d bytes; shorten it", MAX_PATH_BYTES);
    text_printf(&reader->canonical, "%s", text);
    return 0;
}

const struct value_type setting_type = {"text", read_setting};
const struct value_type boot_type = {"text", read_boot};
