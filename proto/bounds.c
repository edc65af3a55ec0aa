#include "proto/bounds.h"

#include "common/clock.h"

int lease_parse(const char *text, uint64_t *ns, struct error *err)
{
    if (read_time(&(struct number_reader){0}, text, SECOND, ns, err) || *ns < LEAST_LEASE ||
        *ns > MAX_LEASE)
        return fail(err, "--lease %s: give a time from 2s to 24h", text);
    return 0;
}
