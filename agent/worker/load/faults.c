#include "agent/worker/load/faults.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "proto/job.h"

static const char *remedy_for(const Iolab__Job *job, const struct request *request)
{
    if (request->result == -EINVAL && job->direct)
        return "; direct I/O needs bs and offsets aligned, so try multiples of 4k, or direct=0";
    if (request->result == -ENOSPC || request->result == -EDQUOT)
        return "; free some space, or lower size";
    if (request->result == -EAGAIN && job->nowait)
        return "; nowait asks for that, and ignore_error=EAGAIN,EAGAIN goes on";
    if (request->result == -EEXIST)
        return "; put $jobname in filename_format";
    if (request->result == -EPERM && request->priority)
        return "; run the agent as root, or set cmdprio_class=2";
    return request->result == -EIO ? "; see that machine's kernel log" : "";
}

/* The option that asks for what the target lacks, if that is why it failed. */
static const char *lacking(const Iolab__Job *job, const struct request *request)
{
    if (request->result != -EOPNOTSUPP)
        return NULL;
    if (request->direction == DIR_TRIM)
        return "trim";
    if (request->direction == DIR_SYNC && request->is_range)
        return "sync_file_range";
    return job->nowait ? "nowait" : job->hipri ? "hipri" : NULL;
}

static int explain(const Iolab__Job *job, const struct request *request, const char *path,
                   struct error *err)
{
    const char *verb = operations[request->direction].name, *option = lacking(job, request);

    if (option)
        return unsupported(err, "%s does not support %s; drop that, or use another target", path,
                           option);
    if (request->direction == DIR_SYNC && request->result == -EINVAL)
        return unsupported(err,
                           "this kernel cannot sync %s through that ioengine (libaio needs Linux "
                           "4.18); use ioengine=psync",
                           path);
    if (!operations[request->direction].moves_data)
        return fail(err, "%s %s %s failed: %s%s", verb, job_names_files(job) ? "in" : "of", path,
                    strerror((int)-request->result), remedy_for(job, request));
    if (request->result >= 0)
        return fail(err,
                    "%s at offset %" PRIu64 " of %s moved %" PRId64 " of %" PRIu32
                    " bytes; the file has shrunk, or its disk is full",
                    verb, request->offset, path, request->result, request->length);
    return fail(err, "%s of %" PRIu32 " bytes at offset %" PRIu64 " of %s failed: %s%s", verb,
                request->length, request->offset, path, strerror((int)-request->result),
                remedy_for(job, request));
}

/* As in fio, ignore_error replaces the usual two errors, and needs no continue_on_error. */
static bool goes_on(const Iolab__Job *job, bool is_read, int code)
{
    static const int codes[] = {[IOLAB__IGNORED_ERRORS__NAME__NAME_EIO] = EIO,
                                [IOLAB__IGNORED_ERRORS__NAME__NAME_ENOSPC] = ENOSPC,
                                [IOLAB__IGNORED_ERRORS__NAME__NAME_EDQUOT] = EDQUOT,
                                [IOLAB__IGNORED_ERRORS__NAME__NAME_EAGAIN] = EAGAIN,
                                [IOLAB__IGNORED_ERRORS__NAME__NAME_EINVAL] = EINVAL,
                                [IOLAB__IGNORED_ERRORS__NAME__NAME_EFBIG] = EFBIG,
                                [IOLAB__IGNORED_ERRORS__NAME__NAME_EILSEQ] = EILSEQ,
                                [IOLAB__IGNORED_ERRORS__NAME__NAME_ETIMEDOUT] = ETIMEDOUT};
    uint32_t listed = !job->ignore_error ? 0
                      : is_read          ? job->ignore_error->read
                                         : job->ignore_error->write;
    Iolab__OnError policy = job->continue_on_error;

    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (listed >> i & 1 && codes[i] == code)
            return true;
    return !listed && (code == EIO || code == EILSEQ) &&
           (policy == IOLAB__ON_ERROR__ON_ERROR_ALL || policy == IOLAB__ON_ERROR__ON_ERROR_IO ||
            policy == (is_read ? IOLAB__ON_ERROR__ON_ERROR_READ : IOLAB__ON_ERROR__ON_ERROR_WRITE));
}

static int count(struct faults *faults, int code)
{
    faults->code = faults->count++ ? faults->code : code;
    return 0;
}

int faults_of_request(struct faults *faults, const Iolab__Job *job, const struct request *request,
                      const char *path, struct error *err)
{
    bool is_read = request->direction == DIR_READ;
    int code = request->result < 0 ? (int)-request->result : is_read ? 0 : ENOSPC;

    return goes_on(job, is_read, code) && request->direction != DIR_MAP
               ? count(faults, code)
               : explain(job, request, path, err);
}

int faults_of_verify(struct faults *faults, const Iolab__Job *job)
{
    if (job->continue_on_error == IOLAB__ON_ERROR__ON_ERROR_VERIFY ||
        job->continue_on_error == IOLAB__ON_ERROR__ON_ERROR_ALL)
        return count(faults, EILSEQ);
    return -1;
}
