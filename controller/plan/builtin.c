#include "controller/plan/builtin.h"

#include <string.h>

#include "common/embedded.h"
#include "common/text.h"

#define PREFIX "controller/plan/builtin/"
#define SUFFIX ".fio"

bool builtin_at(size_t index, struct builtin *builtin, struct arena *arena)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        const char *name, *summary;

        if (!text_starts_with(file->path, PREFIX) || index--)
            continue;
        name = file->path + strlen(PREFIX);
        summary = file->text + strspn(file->text, "# ");
        builtin->name = arena_strndup(arena, name, strlen(name) - strlen(SUFFIX));
        builtin->summary = arena_strndup(arena, summary, strcspn(summary, "\n"));
        return true;
    }
    return false;
}

const char *builtin_text(const char *name)
{
    return embedded_text(PREFIX, name, SUFFIX);
}
