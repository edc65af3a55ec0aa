#include "agent/config_file.h"

#include <errno.h>
#include <string.h>

#include "common/files.h"

#define MAX_CONFIG_BYTES (1u << 20)

/* A comment takes a whole line, or follows a space. */
static char *without_comment(char *line)
{
    char *at = line;

    while (*at && !(*at == '#' && (at == line || at[-1] == ' ' || at[-1] == '\t')))
        at++;
    *at = '\0';
    return text_trim(line);
}

static struct config_line split(char *line, const char *place)
{
    char *name = line + strspn(line, "-"), *end = name + strcspn(name, " \t=");
    char *value = end + strspn(end, " \t");

    value = text_trim(value + (*value == '='));
    *end = '\0';
    for (char *underscore; (underscore = strchr(name, '_'));)
        *underscore = '-';
    return (struct config_line){name, value, place};
}

int config_file_read(const char *path, struct config_file *file, struct arena *arena,
                     struct error *err)
{
    struct text text = {0};
    int status = file_read(path, MAX_CONFIG_BYTES, &text), code = errno, number = 1;
    size_t size = text.length;
    char *rest = text_finish(&text, arena);

    *file = (struct config_file){0};
    if (status)
        return fail_code(err, code, "cannot read %s", path);
    if (strlen(rest) != size)
        return fail(err, "%s is not text; save it as UTF-8", path);
    rest += text_starts_with(rest, "\xef\xbb\xbf") ? 3 : 0;
    for (char *line; (line = strsep(&rest, "\n")); number++) {
        line = without_comment(line);
        if (*line && *line != ';')
            *ARENA_PUSH(arena, file->lines, file->count) =
                split(line, arena_printf(arena, "%s:%d", path, number));
    }
    return 0;
}

char *config_file_path(const char *base, const char *path, struct arena *arena)
{
    char *absolute = file_absolute(*path == '/' ? path : arena_printf(arena, "%s%s", base, path));
    char *copy = arena_strdup(arena, absolute);

    free(absolute);
    return copy;
}
