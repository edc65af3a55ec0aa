#include "controller/commands/command.h"

#include "controller/answers/trends.h"
#include "controller/output/console.h"
#include "controller/output/timeline.h"

static int print_history(struct invocation *call, struct store *store, const struct selection *runs,
                         struct error *err)
{
    struct question question;
    int status = question_read_metrics(&question, call, err) ||
                 question_gather(&question, call, store, runs, err);

    if (!status) {
        json_t *trends = trends_describe(&question);

        timeline_print(call->format, trends);
        if (!json_array_size(trends))
            console_say("There is no history: no result has that metric.");
        json_decref(trends);
    }
    question_free(&question);
    return status ? -1 : EXIT_DONE;
}

static int history(struct invocation *call, struct error *err)
{
    if (!call->operands.count)
        *ARENA_PUSH(&call->arena, call->operands.list, call->operands.count) = "all";
    return invocation_with_runs(call, print_history, err);
}

const struct command history_command = {
    .name = "history",
    .settings = "format db margin",
    .lists = "where metric",
    .most_operands = SIZE_MAX,
    .run = history,
};
