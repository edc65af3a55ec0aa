/* A question's answer: its verdicts, as rows to print. */
#pragma once

#include "controller/analysis/verdicts.h"
#include "controller/answers/question.h"

struct judgement {
    struct question question;
    struct verdicts verdicts;
    json_t *rows;     /* one for each verdict */
    json_t *warnings; /* sentences */
};

/* Once the question has its metrics. Free the judgement whether this succeeds or not. */
int judgement_make(struct judgement *judgement, struct invocation *call, struct store *store,
                   const struct selection *runs, struct error *err);
void judgement_free(struct judgement *judgement);

/* The part of a row that says which pair it is about. The caller owns it. */
json_t *judgement_describe_pair(const struct pair *pair, struct arena *arena);
