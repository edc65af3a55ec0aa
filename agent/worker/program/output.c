#include "agent/worker/program/output.h"

#include <string.h>

/* Searching could hold up a program that is printing, so it waits until there is this much. */
#define MOST_UNREAD (1u << 20)
#define LONGEST_LINE (64u << 10)
#define QUOTED_LINES 5

struct capture {
    regex_t pattern;
    struct finding {
        int status; /* as of capture_read */
        double figure;
        struct error error;
    } latest[STREAMS];
};

int output_open(struct output *output, const Iolab__Job *job, struct arena *arena,
                struct error *err)
{
    *output = (struct output){
        .job = job, .captures = arena_calloc(arena, job->n_captures, sizeof(struct capture))};
    for (size_t i = 0; i < job->n_captures; i++)
        if (capture_compile(&output->captures[i].pattern, job->captures[i]->value, err))
            return fail_at(err, "%s", job->captures[i]->name);
    return 0;
}

/* Each line from `first` to `end` ends with a NUL. */
static void find_last(struct capture *capture, enum stream stream, const char *first,
                      const char *end)
{
    struct finding found = {.status = 0};

    while (end > first && !found.status) {
        const char *line = end - 1;

        while (line > first && line[-1])
            line--;
        if ((size_t)(end - line) <= LONGEST_LINE)
            found.status = capture_read(&capture->pattern, line, &found.figure, &found.error);
        end = line;
    }
    if (found.status)
        capture->latest[stream] = found;
}

/* Searches the lines that are whole, and forgets them. A piece of one could give a wrong figure. */
static void search(struct output *output, enum stream stream)
{
    struct text *unread = &output->streams[stream].unread;
    bool *in_long_line = &output->streams[stream].in_long_line;
    const char *first = unread->data, *rest = first;

    for (char *at = unread->data; at < unread->data + unread->length; at++) {
        if (*at && *at != '\n' && *at != '\r')
            continue;
        *at = '\0';
        rest = at + 1;
        first = *in_long_line ? rest : first;
        *in_long_line = false;
    }
    for (size_t i = 0; i < output->job->n_captures; i++)
        find_last(&output->captures[i], stream, first, rest);
    unread->length -= (size_t)(rest - unread->data);
    *in_long_line |= unread->length > LONGEST_LINE;
    unread->length = *in_long_line ? 0 : unread->length;
    memmove(unread->data, rest, unread->length);
}

void output_add(struct output *output, enum stream stream, const char *bytes, size_t length)
{
    size_t fresh = MIN(length, TAIL_BYTES), kept = MIN(output->tail_length, TAIL_BYTES - fresh);

    memmove(output->tail, output->tail + output->tail_length - kept, kept);
    memcpy(output->tail + kept, bytes + length - fresh, fresh);
    output->tail_length = kept + fresh;
    output->total += length;
    if (!output->job->n_captures)
        return;
    text_append(&output->streams[stream].unread, bytes, length);
    if (output->streams[stream].unread.length >= MOST_UNREAD)
        search(output, stream);
}

int output_figures(struct output *output, double *figures, struct error *err)
{
    for (enum stream stream = 0; stream < STREAMS; stream++) {
        text_append(&output->streams[stream].unread, "\n", 1);
        search(output, stream);
        text_free(&output->streams[stream].unread);
    }
    for (size_t i = 0; i < output->job->n_captures; i++) {
        const struct finding *latest = output->captures[i].latest;
        const struct finding *found =
            &latest[latest[STREAM_OUTPUT].status ? STREAM_OUTPUT : STREAM_ERRORS];
        const Iolab__Entry *capture = output->job->captures[i];

        if (!found->status)
            return fail(err, "%s: no line of the output matches '%.200s'", capture->name,
                        capture->value);
        if (found->status < 0)
            return fail(err, "%s: %s", capture->name, found->error.text);
        figures[i] = found->figure;
    }
    return 0;
}

void output_quote(const struct output *output, struct error *err)
{
    char tail[TAIL_BYTES + 1] = "", *rest = tail, *lines[QUOTED_LINES];
    struct text quoted = {0};
    size_t count = 0;

    for (size_t i = 0; i < output->tail_length; i++)
        tail[i] = (char)(output->tail[i] && output->tail[i] != '\t' ? output->tail[i] : ' ');
    for (char *line; (line = strsep(&rest, "\r\n"));)
        if (*(line = text_trim(line)))
            lines[count++ % QUOTED_LINES] = line;
    for (size_t i = count - MIN(count, QUOTED_LINES); i < count; i++)
        text_join(&quoted, " | ", lines[i % QUOTED_LINES]);
    if (count)
        error_set(err, err->kind, "%s. Its output ends: %s%s", err->text,
                  count > QUOTED_LINES || output->total > TAIL_BYTES ? "... " : "", quoted.data);
    else
        error_set(err, err->kind, "%s. It printed nothing", err->text);
    text_scrub(err->text);
    text_free(&quoted);
}
