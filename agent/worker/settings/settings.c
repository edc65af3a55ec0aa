#include "agent/worker/settings/settings.h"

#include "agent/worker/settings/cgroup.h"
#include "agent/worker/settings/filesystems.h"
#include "agent/worker/settings/values.h"

/* A knob may need the device to be free, or be meant to hold while mkfs runs. */
int settings_begin(struct settings *settings, const struct policy *policy,
                   const Iolab__Prepare *trial, struct error *err)
{
    const char *state = policy->machine->state;
    struct journal *journal = &settings->journal;

    *settings = (struct settings){journal_exists(state), .policy = policy};
    for (size_t i = 0; i < trial->workload->n_jobs; i++)
        settings->are_involved |= trial->workload->jobs[i]->n_settings > 0;
    if (!settings->are_involved)
        return 0;
    if (assignments_begin(&settings->assignments, policy, trial->workload, trial->destroy_data,
                          err) ||
        journal_load(journal, state, policy->arena, err) ||
        filesystems_drop_others(journal, settings->assignments, err) ||
        values_apply(journal, settings->assignments, WORKER__UNDO__KIND__KNOB, err))
        return -1;
    return filesystems_apply(journal, settings->assignments, err);
}

int settings_apply(struct settings *settings, const struct layout *layout, struct error *err)
{
    if (!settings->are_involved)
        return 0;
    if (assignments_complete(&settings->assignments, settings->policy, layout, err) ||
        values_apply(&settings->journal, settings->assignments, WORKER__UNDO__KIND__VALUE, err))
        return -1;
    return cgroup_enter(&settings->journal, settings->assignments, err);
}

int settings_limit(struct settings *settings, struct error *err)
{
    return cgroup_limit(settings->assignments, settings->policy->arena, err);
}

int settings_confirm(struct settings *settings, struct error *err)
{
    return values_confirm(&settings->journal, settings->assignments, err)
               ? -1
               : cgroup_confirm(settings->assignments, settings->policy->arena, err);
}
