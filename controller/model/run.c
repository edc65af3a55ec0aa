#include "controller/model/run.h"

const char *const tool_names[TOOLS] = {
    [TOOL_IOLAB] = "iolab", [TOOL_FIO] = "fio", [TOOL_CSV] = "csv"};

const char *const schedule_names[SCHEDULES] = {
    [SCHEDULE_TOGETHER] = "together",
    [SCHEDULE_INDEPENDENT] = "independent",
    [SCHEDULE_SERIAL] = "serial",
};

const char *const run_status_names[RUN_STATUSES] = {
    [RUN_RUNNING] = "running",
    [RUN_COMPLETE] = "complete",
    [RUN_INCOMPLETE] = "incomplete",
    [RUN_INTERRUPTED] = "interrupted",
};

const char *const trial_status_names[TRIAL_STATUSES] = {
    [TRIAL_OK] = "ok",           [TRIAL_UNSUPPORTED] = "unsupported",
    [TRIAL_REFUSED] = "refused", [TRIAL_FAILED] = "failed",
    [TRIAL_LOST] = "lost",       [TRIAL_CANCELLED] = "cancelled",
    [TRIAL_PENDING] = "pending",
};

static int by_id(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

struct ids ids_sort(struct ids ids)
{
    size_t kept = 0;

    SORT(ids, by_id);
    FOR_EACH (id, ids)
        if (!kept || *id != ids.list[kept - 1])
            ids.list[kept++] = *id;
    return (struct ids){ids.list, kept};
}

bool ids_have(struct ids ids, int64_t id)
{
    return ids.count && bsearch(&id, ids.list, ids.count, sizeof id, by_id);
}
