#include "controller/exchange/fio/plain.h"

#include <ctype.h>
#include <stdlib.h>
#include <time.h>

#include "common/json.h"
#include "common/map.h"
#include "controller/exchange/fio/entries.h"

#define CAVEAT                                                                                   \
    "fio's text has few of a job's options, and rounds to three digits and whole milliseconds, " \
    "so a figure may be 0.5% off, and more in a short run; for exact ones, run fio with "        \
    "--output-format=json+"
#define JOB_MARK ": (groupid="
#define HEADER_MARK ": (g="
#define ROUNDING 0.01

struct reader {
    struct fio_documents *documents;
    struct arena *arena;
    struct map headers; /* by job: the line that tells its options */
    struct map groups;  /* by group: how many such lines it has */
    const char *version;
    bool has_ended;                 /* the next job is of another run */
    json_t *entry, *part, *latency; /* that the next lines are about; each may be NULL */
    double unit;                    /* of that latency's percentiles */
};

bool fio_plain_is_in(const char *text)
{
    return strstr(text, JOB_MARK) || (strstr(text, ": IOPS=") && strstr(text, ", BW="));
}

/* The number after a key, with any k, M or G as a power of `base`. NAN if there is none. */
static double number_after(const char *line, const char *key, double base)
{
    static const char letters[] = "KMGTP";
    const char *at = strstr(line, key), *letter;
    char *end = NULL;
    double value = at ? strtod(at + strlen(key), &end) : 0;

    if (!at || end == at + strlen(key))
        return NAN;
    letter = *end && !text_starts_with(end, "msec") ? strchr(letters, toupper((unsigned char)*end))
                                                    : NULL;
    return letter ? value * pow(base, (double)(letter - letters + 1)) : value;
}

static double unit_of(const char *line)
{
    return strstr(line, "(nsec)")   ? 1
           : strstr(line, "(usec)") ? 1e3
           : strstr(line, "(msec)") ? 1e6
                                    : (double)NAN;
}

/* "bs=(R) 4096B-4096B, (W) 16.0KiB-16.0KiB", or fio 2's "bs=4K-4K/4K-4K". NAN if it varies. */
static double block_size(const char *header, bool of_writes)
{
    const char *at = strstr(header, "bs=(R) ") ? strstr(header, of_writes ? "(W) " : "(R) ") : NULL,
               *old = strstr(header, "bs=");
    double least;

    old = old && of_writes ? strchr(old, '/') : old ? old + 2 : NULL;
    at = at ? at + 3 : old;
    least = at ? number_after(at + 1, "", 1024) : (double)NAN;
    return at && least == number_after(at, "-", 1024) ? least : (double)NAN;
}

static void read_options(struct reader *reader, const char *header, double threads)
{
    static const char *const names[] = {"rw", "ioengine", "iodepth"};
    double reads = block_size(header, false), writes = block_size(header, true);
    json_t *options = entries_member(reader->entry, "job options");

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *at = strstr(header, arena_printf(reader->arena, " %s=", names[i]));

        if (at && (at = strchr(at, '=') + 1))
            json_object_set_new(options, names[i],
                                json_text(arena_strndup(reader->arena, at, strcspn(at, ", "))));
    }
    if (reads > 0 && writes > 0)
        json_object_set_new(options, "bs",
                            json_text(arena_printf(reader->arena, "%.0f,%.0f", reads, writes)));
    if (threads > 1)
        json_object_set_new(options, "numjobs",
                            json_text(arena_printf(reader->arena, "%.0f", threads)));
}

static struct fio_document *begin_job(struct reader *reader, const char *name, const char *line)
{
    struct fio_documents *documents = reader->documents;

    if (!documents->count || reader->has_ended)
        entries_begin(documents, reader->version, CAVEAT, reader->arena);
    reader->has_ended = false;
    reader->part = reader->latency = NULL;
    reader->entry = entries_add_job(&documents->list[documents->count - 1], name,
                                    (int64_t)fmin(fmax(number_after(line, "groupid=", 1), 0), 1e9),
                                    (int64_t)fmin(fmax(number_after(line, "err=", 1), 0), 1e9));
    return &documents->list[documents->count - 1];
}

/* A group that merged several jobs has the options of none of them. */
static void read_job(struct reader *reader, const char *line)
{
    const char *name = arena_strndup(reader->arena, line, (size_t)(strstr(line, JOB_MARK) - line));
    const char *group = arena_printf(reader->arena, "%.0f", number_after(line, "groupid=", 1)),
               *date = strstr(line, " pid=");
    const char *const *header = map_find(&reader->headers, TUPLE(name, group));
    const size_t *jobs = map_find(&reader->groups, TUPLE(group));
    struct fio_document *document = begin_job(reader, name, line);
    double threads = number_after(line, "jobs=", 1);
    struct tm time = {0};

    if (header && jobs && (*jobs == 1 || threads == 1))
        read_options(reader, *header, threads);
    if (date && (date = strchr(date + 1, ' ')) && strptime(date, " %a %b %d %T %Y", &time)) {
        document->time_ms = 1000 * (double)timegm(&time);
        entries_set(document->json, "timestamp_ms", document->time_ms);
    }
}

static void read_header(struct reader *reader, const char *line)
{
    const char *group = arena_printf(reader->arena, "%.0f", number_after(line, "(g=", 1));

    if (reader->entry) {
        reader->headers = reader->groups = (struct map){0};
        reader->entry = reader->part = reader->latency = NULL;
        reader->has_ended = true;
    }
    *MAP_ITEM(&reader->headers, const char *,
              TUPLE(arena_strndup(reader->arena, line, (size_t)(strstr(line, HEADER_MARK) - line)),
                    group),
              reader->arena) = line;
    ++*MAP_ITEM(&reader->groups, size_t, TUPLE(group), reader->arena);
}

/*
 * fio 3: "read: IOPS=16.7k, BW=130MiB/s (137MB/s)(3872KiB/29msec)"
 * fio 2: "read : io=1MB, bw=..., iops=..., runt=..."
 */
static void read_direction(struct reader *reader, const char *direction, const char *line)
{
    bool is_old = strstr(line, "runt=");
    const char *amount = strstr(line, ")(");
    double runtime = is_old   ? number_after(line, "runt=", 1)
                     : amount ? number_after(amount, "/", 1)
                              : (double)NAN;
    double base = is_old || (amount && strchr(amount, 'i')) ? 1024 : 1000;

    if (!reader->entry || reader->has_ended ||
        member_number(json_object_get(reader->entry, direction), "total_ios") > 0) {
        reader->has_ended |= reader->entry != NULL;
        begin_job(reader, "job", "");
    }
    reader->part = entries_member(reader->entry, direction);
    reader->latency = NULL;
    entries_set(reader->part, "runtime", runtime);
    entries_set(
        reader->part, "io_bytes",
        round(number_after(is_old || !amount ? line : amount, is_old ? "io=" : ")(", base)));
    entries_set(reader->part, "total_ios",
                isnan(runtime)
                    ? -1
                    : round(number_after(line, is_old ? "iops=" : "IOPS=", 1000) * runtime / 1000));
}

static void read_latency(struct reader *reader, json_t *latency, const char *line)
{
    entries_set(latency, "min", unit_of(line) * number_after(line, "min=", 1000));
    entries_set(latency, "max", unit_of(line) * number_after(line, "max=", 1000));
    entries_set(latency, "mean", unit_of(line) * number_after(line, "avg=", 1000));
    reader->latency = NULL;
}

/* "|  1.00th=[   14],  5.00th=[   16]," */
static void read_percentiles(const struct reader *reader, const char *line)
{
    for (const char *at = line; reader->latency && at && strstr(at, "th=[");
         at = strchr(at + 1, ','))
        entries_set_percentile(reader->latency, strtod(at + 1, NULL),
                               reader->unit * number_after(at, "th=[", 1000));
}

/* "issued rwts: total=484,540,0,131" is exact. It is used if it agrees with the rounded rate. */
static void read_issued(const struct reader *reader, const char *line)
{
    static const char *const directions[] = {"read", "write", "trim", "sync"};
    const char *at = strstr(line, "total=");

    for (size_t d = 0;
         at && d < COUNT_OF(directions) && (at = strpbrk(at + 1, "0123456789 ")) && *at != ' ';
         d++) {
        json_t *part = json_object_get(reader->entry, directions[d]);
        double count = strtod(at, NULL);

        if (d == 3 && json_object_get(part, "lat_ns"))
            entries_set(json_object_get(part, "lat_ns"), "N", count);
        else if (fabs(count / member_number(part, "total_ios") - 1) < ROUNDING)
            entries_set(part, "total_ios", count);
        at += strspn(at, "0123456789") - 1;
    }
}

static void read_detail(struct reader *reader, const char *word, const char *line)
{
    bool is_sync = !strcmp(word, "sync"), is_latency = is_sync || words_contain("lat clat", word);
    json_t *part = is_sync ? entries_member(reader->entry, "sync") : reader->part;
    const char *key = strcmp(word, "clat") ? "lat_ns" : "clat_ns";

    if (*line == '|')
        read_percentiles(reader, line);
    else if (!strcmp(word, "issued"))
        read_issued(reader, line);
    else if (part && is_latency && strstr(line, "min="))
        read_latency(reader, entries_member(part, key), line);
    if (strstr(line, "percentiles (")) {
        reader->latency = part && is_latency ? entries_member(part, key) : NULL;
        reader->unit = unit_of(line);
    }
}

static void read_line(struct reader *reader, const char *line)
{
    const char *word = arena_strndup(reader->arena, line, strcspn(line, " :"));

    if (text_starts_with(line, "fio-") && !strchr(line, ' '))
        reader->version = line;
    else if (strstr(line, HEADER_MARK))
        read_header(reader, line);
    else if (strstr(line, JOB_MARK))
        read_job(reader, line);
    else if (text_starts_with(line, "Run status group"))
        reader->has_ended = true;
    else if (islower((unsigned char)*word) && words_contain("read write trim mixed", word) &&
             (strstr(line, "IOPS=") || strstr(line, "iops=")))
        read_direction(reader, word, line);
    else if (reader->entry)
        read_detail(reader, word, line);
}

int fio_plain_read(struct fio_documents *documents, const char *text, struct arena *arena,
                   struct error *err)
{
    struct reader reader = {documents, arena, .version = "fio"};
    char *rest = arena_strdup(arena, text);

    for (char *line; (line = strsep(&rest, "\n"));)
        read_line(&reader, text_trim(line + strspn(line, "> \t")));
    return documents->count
               ? 0
               : fail(err, "it has no line such as 'read: IOPS=...'; import all of fio's output");
}
