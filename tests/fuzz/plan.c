/* Any plan is refused with a reason, or yields cases that an agent admits and that read back. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "controller/plan/plan.h"
#include "proto/job_rules.h"

#define CASES_TRIED 4

static void check_values_read_back(const struct plan_job *job, struct arena *arena)
{
    struct machine_sizes machine = own_machine_sizes();

    for (size_t slot = 0; slot < job->options->count; slot++) {
        struct value again;
        struct error err;
        const char *note;

        if (!job->values[slot])
            continue;
        REQUIRE(!value_read(job->options->at[slot], job->values[slot]->text, &machine, arena,
                            &again, &note, &err),
                err.text);
        REQUIRE(!strcmp(again.text, job->values[slot]->text), again.text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fopen("input.fio", "wb");
    struct error err = {0};
    struct plan plan;

    REQUIRE(file && fwrite(data, 1, size, file) == size && !fclose(file), "cannot write");
    if (plan_load(&plan, &(struct plan_request){.source = "input.fio"}, &err)) {
        REQUIRE(err.text[0], "no reason");
        plan.case_count = 0;
    }
    for (size_t i = 0; i < MIN(plan.case_count, CASES_TRIED); i++) {
        REQUIRE(!case_validate(plan_case_message(&plan.cases[i], NULL, &plan.arena, &err), &err),
                err.text);
        check_values_read_back(plan.cases[i].jobs, &plan.arena);
    }
    plan_free(&plan);
    return 0;
}
