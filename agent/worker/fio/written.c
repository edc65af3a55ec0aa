#include "agent/worker/fio/written.h"

#include <stdlib.h>

void written_reserve(struct written *written, size_t count)
{
    written->capacity = count;
    written->pieces = xrealloc(written->pieces, count, sizeof *written->pieces);
}

void written_add(struct written *written, const struct request *request)
{
    if (written->count == written->capacity)
        written_reserve(written, 2 * written->capacity + 1);
    written->pieces[written->count] =
        (struct piece){request->offset, written->count, request->length, request->file};
    written->count++;
}

static int by_place(const void *first, const void *second)
{
    const struct piece *a = first, *b = second;

    if (a->file != b->file)
        return COMPARE(a->file, b->file);
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->serial, b->serial);
}

static bool reaches(const struct piece *piece, const struct piece *further)
{
    return piece->file == further->file && further->offset < piece->offset + piece->length;
}

/* Of the pieces of one place and length, only the last can matter. It keeps the rest linear. */
static void drop_repeats(struct written *written)
{
    size_t kept = 0;

    for (size_t i = 0; i < written->count; i++) {
        const struct piece *piece = &written->pieces[i];

        while (kept && reaches(&written->pieces[kept - 1], piece) &&
               written->pieces[kept - 1].offset == piece->offset &&
               written->pieces[kept - 1].length <= piece->length)
            kept--;
        written->pieces[kept++] = *piece;
    }
    written->count = kept;
}

void written_keep_latest(struct written *written)
{
    struct piece *pieces = written->pieces;
    size_t kept = 0;
    bool *overwritten;

    qsort(pieces, written->count, sizeof *pieces, by_place);
    drop_repeats(written);
    overwritten = xcalloc(written->count + 1, sizeof *overwritten);
    for (size_t i = 0; i < written->count; i++) {
        for (size_t k = i + 1; k < written->count && reaches(&pieces[i], &pieces[k]); k++)
            overwritten[pieces[i].serial < pieces[k].serial ? i : k] = true;
        if (!overwritten[i])
            pieces[kept++] = pieces[i];
    }
    written->count = kept;
    free(overwritten);
}
