#include "controller/fio/settings.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "controller/plan/fio_names.h"
#include "controller/plan/options.h"

/* One that iolab would read otherwise than fio does, or not at all, is kept as it was written. */
static void add_setting(json_t *job, const char *name, const char *text, struct arena *arena)
{
    const struct option *option = option_find(name);
    struct machine_sizes machine = own_machine_sizes();
    const char *note = NULL;
    struct error ignored;
    struct value value;
    bool understood;

    if (option ? option->traits & NO_SWEEP : !fio_name_judge(name, *text ? text : NULL, &ignored))
        return;
    text = *text ? text : "1";
    understood = option && !value_read(option, text, &machine, arena, &value, &note, &ignored) &&
                 !note && !value.per_machine;
    name = option ? option->name : name;
    json_object_set_new(json_object_get(job, "params"), name,
                        understood && value.is_number
                            ? json_integer((json_int_t)value.number)
                            : json_string(understood ? value.text : text));
    if (understood && option_is_default(option, &value))
        json_object_del(json_object_get(job, "options"), name);
    else
        json_object_set_new(json_object_get(job, "options"), name,
                            json_string(understood ? value.text : text));
}

/* The device, or the directory, so that two disks have two histories. */
static json_t *target_of(const json_t *written)
{
    const char *file = row_text(written, "filename"), *slash = strrchr(file, '/');

    if (text_starts_with(file, "/dev/") && !text_starts_with(file, "/dev/shm/"))
        return json_string(file);
    if (file[0] == '/')
        return json_stringn(file, MAX((size_t)(slash - file), 1));
    return json_incref(json_object_get(written, "directory"));
}

json_t *fio_settings_read(json_t *written)
{
    json_t *job = json_pack("{s{} s{} so*}", "options", "params", "target", target_of(written));
    struct arena arena = {0};

    for (void *at = json_object_iter(written); at; at = json_object_iter_next(written, at)) {
        json_t *value = json_object_iter_value(at);

        add_setting(job, json_object_iter_key(at),
                    json_is_string(value) ? json_string_value(value) : row_dump(value, &arena),
                    &arena);
    }
    arena_free(&arena);
    return job;
}

bool fio_pattern_has(const char *rw, const char *direction)
{
    rw += text_starts_with(rw, "rand") ? strlen("rand") : 0;
    if (!strcmp(direction, "read"))
        return !text_starts_with(rw, "write");
    return strcmp(direction, "write") != 0 || text_starts_with(rw, "readwrite") ||
           (*rw && !text_starts_with(rw, "read"));
}

static bool fits_direction(const json_t *params, const char *direction)
{
    return fio_pattern_has(row_text(params, "rw"), direction) ||
           (!strcmp(direction, "read") && json_object_get(params, "verify"));
}

static bool fits_size(const json_t *params, const json_t *result)
{
    double size = json_object_get(params, "bs") ? row_number(params, "bs") : 4096;
    double ratio = row_number(result, "bytes") / row_number(result, "ops") / size;

    return json_object_get(params, "bsrange") || json_object_get(params, "bssplit") ||
           words_find("read write", row_text(result, "direction")) < 0 ||
           !(ratio > 1.5 || ratio < 1 / 1.5);
}

bool fio_settings_fit(const json_t *job, const json_t *results, double thread_ns)
{
    const json_t *params = json_object_get(job, "params");
    double threads = (double)MAX(row_integer(params, "numjobs"), 1), longest = 0;
    bool directions = true, sizes = true;

    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);

        directions &= fits_direction(params, row_text(result, "direction"));
        sizes &= fits_size(params, result);
        longest = fmax(longest, row_number(result, "duration_ns"));
    }
    /* Sizes can be off for other reasons, so there must also have been more threads than it has. */
    return json_object_get(params, "read_iolog") ||
           (directions && (sizes || !(thread_ns > 1.1 * threads * longest)));
}

json_t *fio_settings_key(const json_t *jobs)
{
    json_t *work = json_pack("[s]", "fio");
    struct arena arena = {0};
    const char *text;
    uint64_t hash;

    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *own = json_copy(json_object_get(json_array_get(jobs, i), "options"));

        for (size_t slot = 0; slot < option_count; slot++)
            if (options[slot].traits & NOT_WORK)
                json_object_del(own, options[slot].name);
        json_array_append_new(work, own);
    }
    text = row_dump(work, &arena);
    hash = XXH3_64bits(text, strlen(text));
    json_decref(work);
    arena_free(&arena);
    return json_sprintf("%016" PRIx64, hash);
}
