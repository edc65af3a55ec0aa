/* Finding the runs in a file of fio's, which may also hold other text and snapshots of runs. */
#pragma once

#include <math.h>
#include <string.h>

#include "common/json.h"
#include "controller/model/import.h"

#define NOT_FIO "it is neither fio's output nor an iolab export"

/* iolab's export adds these to fio's JSON: at the top, to each direction, and to each job. */
#define OWN_KEY "iolab"
#define OWN_TARGET_KEY "iolab_target"

/* What fio printed at the end of one run. */
struct fio_document {
    json_t *json;
    const json_t *entries;     /* one for each thread, or for each group that fio merged */
    double time_ms;            /* NAN if it has none */
    struct properties globals; /* its "global options" in order, with any repeats */
    const char *caveat;        /* if it was made from other output than JSON: what that has lost */
};

struct fio_documents {
    struct fio_document *list;
    size_t count;
};

/* One job of a document. */
struct fio_job {
    const json_t **list; /* the entries of its threads */
    size_t count;
    bool is_last;                   /* it has the document's last entry */
    struct properties own, globals; /* as written; those globals that it does not override */
    struct properties options;      /* both together */
    struct imported_results results;
};

/* It finds at least one, or fails. In either case the caller frees the `json` of each. */
int fio_documents_find(struct fio_documents *documents, const char *text, struct arena *arena,
                       struct error *err);

/* Whether a key of "global options" says whose they are, and is no option. */
static inline bool fio_names_client(const char *key)
{
    return !strcmp(key, "hostname") || !strcmp(key, "port");
}

/* A member that is missing, or of another type, is "", 0 or NAN. */
static inline const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

static inline int64_t member_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline double member_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}
