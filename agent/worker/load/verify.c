#include "agent/worker/load/verify.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "agent/worker/load/buffers.h"
#include "agent/worker/load/data.h"
#include "common/clock.h"
#include "proto/bounds.h"

#define MAGIC UINT64_C(0x31564f49) /* "IOV1" */

/* The header, in 64-bit words. */
enum word {
    WORD_MAGIC_AND_UNIT,
    WORD_CHECKSUM, /* of all that follows it */
    WORD_OFFSET,
    WORD_FILE,
    WORD_STAMP,
    WORD_PASS,
    WORD_COVER_START,
    WORD_COVER_END,
    WORDS,
};

#define AT(word) ((size_t)(word)*8)

static uint64_t little_endian(uint64_t value)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? value : __builtin_bswap64(value);
}

static void put(char *unit, enum word word, uint64_t value)
{
    value = little_endian(value);
    memcpy(unit + AT(word), &value, sizeof value);
}

static uint64_t get(const char *unit, enum word word)
{
    uint64_t value;

    memcpy(&value, unit + AT(word), sizeof value);
    return little_endian(value);
}

static uint64_t checksum(const char *unit, uint64_t size)
{
    return XXH3_64bits(unit + AT(WORD_OFFSET), (size_t)size - AT(WORD_OFFSET));
}

void verify_init(struct verifier *verifier, const Iolab__Job *job, const struct engine_file *files,
                 size_t file_count, struct arena *arena)
{
    *verifier = (struct verifier){
        .files = files,
        .file_hashes = arena_calloc(arena, file_count, sizeof(uint64_t)),
        .unit = job_write_unit(job),
        .least_size = job_block_sizes(job, DIR_WRITE).least,
        .stamp = clock_ns(CLOCK_REALTIME),
        .pass = 1,
        .pattern = job->verify_pattern,
        .is_bare = job_verifies_bare_pattern(job),
    };
    for (size_t i = 0; i < file_count; i++)
        verifier->file_hashes[i] = XXH3_64bits(files[i].path, strlen(files[i].path));
}

static struct signature expected(const struct verifier *verifier, uint32_t index)
{
    const struct engine_file *file = &verifier->files[index];
    struct signature signature = {verifier->file_hashes[index], verifier->stamp, verifier->pass, 0,
                                  0};

    if (verifier->pass_covers_all) {
        signature.cover_start = file->offset;
        signature.cover_end = file->offset + file->length - file->length % verifier->least_size;
    }
    return signature;
}

static struct signature signature_of(const char *unit)
{
    return (struct signature){get(unit, WORD_FILE), get(unit, WORD_STAMP), get(unit, WORD_PASS),
                              get(unit, WORD_COVER_START), get(unit, WORD_COVER_END)};
}

void verify_stamp(const struct verifier *verifier, const struct request *request)
{
    struct signature signature = expected(verifier, request->file);
    uint64_t seed = prng_derive(signature.file ^ signature.stamp, signature.pass);

    if (verifier->is_bare) {
        data_repeat(verifier->pattern, request->buffer, request->length, request->offset);
        return;
    }
    for (uint64_t at = 0; at < request->length; at += verifier->unit) {
        char *unit = request->buffer + at;
        /* Writes of one pass that overlap then agree on every byte, whichever lands last. */
        struct prng prng = {prng_derive(seed, request->offset + at)};

        put(unit, WORD_MAGIC_AND_UNIT, MAGIC | verifier->unit << 32);
        put(unit, WORD_OFFSET, request->offset + at);
        put(unit, WORD_FILE, signature.file);
        put(unit, WORD_STAMP, signature.stamp);
        put(unit, WORD_PASS, signature.pass);
        put(unit, WORD_COVER_START, signature.cover_start);
        put(unit, WORD_COVER_END, signature.cover_end);
        if (verifier->pattern)
            data_repeat(verifier->pattern, unit + AT(WORDS), (size_t)verifier->unit - AT(WORDS),
                        request->offset + at);
        else
            buffers_fill_random(unit + AT(WORDS), (size_t)verifier->unit - AT(WORDS), &prng);
        put(unit, WORD_CHECKSUM, checksum(unit, verifier->unit));
    }
}

static int mismatch(const struct engine_file *file, uint64_t offset, struct error *err)
{
    return fail_at(err, "verify failed in %s at offset %" PRIu64, file->path, offset);
}

static int check_intact(const char *unit, uint64_t size, uint64_t offset, struct error *err)
{
    if (get(unit, WORD_MAGIC_AND_UNIT) != (MAGIC | size << 32))
        return fail(err, "the block has no intact header; it is corrupt, or no job with verify "
                         "and this block size wrote it");
    if (get(unit, WORD_CHECKSUM) != checksum(unit, size))
        return fail(err, "the %" PRIu64 "-byte block is corrupt: its checksum does not match",
                    size);
    if (get(unit, WORD_OFFSET) != offset)
        return fail(err, "the block is misplaced: it was written for offset %" PRIu64,
                    get(unit, WORD_OFFSET));
    return 0;
}

static int check_current(struct signature found, struct signature wanted, struct error *err)
{
    if (found.file != wanted.file && found.stamp == wanted.stamp)
        return fail(err, "the block is misplaced: it was written for another file");
    if (found.stamp != wanted.stamp)
        return fail(err, "the block is stale: an earlier trial or another job wrote it");
    if (found.pass != wanted.pass)
        return fail(err, "the block is stale: it is from pass %" PRIu64 ", not pass %" PRIu64,
                    found.pass, wanted.pass);
    return 0;
}

static int check_pattern(const struct verifier *verifier, const struct request *request,
                         struct error *err)
{
    size_t at = data_check(verifier->pattern, request->buffer, request->length, request->offset);

    if (at == request->length)
        return 0;
    error_set(err, ERROR_FAILED, "the byte is 0x%02x, which verify_pattern does not have there",
              (unsigned char)request->buffer[at]);
    return mismatch(&verifier->files[request->file], request->offset + at, err);
}

int verify_own(const struct verifier *verifier, const struct request *request, struct error *err)
{
    struct signature wanted = expected(verifier, request->file);

    if (verifier->is_bare)
        return check_pattern(verifier, request, err);
    for (uint64_t at = 0; at < request->length; at += verifier->unit) {
        const char *unit = request->buffer + at;

        if (check_intact(unit, verifier->unit, request->offset + at, err) ||
            check_current(signature_of(unit), wanted, err))
            return mismatch(&verifier->files[request->file], request->offset + at, err);
    }
    return 0;
}

/*
 * A reader does not know which pass came last. But two passes that each wrote all of one range
 * cannot both have left a block in it: the older block is stale.
 */
static int compare_with_first_unit(struct verifier *verifier, struct first_unit seen,
                                   struct error *err)
{
    uint64_t place = prng_derive(seen.file, seen.signature.cover_start);
    struct first_unit *known = &verifier->first_units[place % VERIFY_RANGES];
    const struct first_unit *older = &seen, *newer = known;

    if (!seen.signature.cover_end)
        return 0;
    if (known->file != seen.file || known->signature.cover_start != seen.signature.cover_start ||
        known->signature.cover_end != seen.signature.cover_end)
        *known = seen;
    if (known->signature.stamp != seen.signature.stamp
            ? known->signature.stamp < seen.signature.stamp
            : known->signature.pass < seen.signature.pass) {
        older = known;
        newer = &seen;
    }
    if (check_current(older->signature, newer->signature, err))
        return mismatch(&verifier->files[seen.file], older->offset, err);
    return 0;
}

int verify_found(struct verifier *verifier, const struct request *request, struct error *err)
{
    const struct engine_file *file = &verifier->files[request->file];
    uint64_t size;

    if (verifier->is_bare)
        return check_pattern(verifier, request, err);
    for (uint64_t at = 0; at < request->length; at += size) {
        const char *unit = request->buffer + at;
        uint64_t offset = request->offset + at, room = request->length - at;

        size = room < LEAST_VERIFIED_UNIT ? 0 : get(unit, WORD_MAGIC_AND_UNIT) >> 32;
        if (size < LEAST_VERIFIED_UNIT || size > room) {
            error_set(err, ERROR_FAILED,
                      "no whole block starts here; it is corrupt, no job with verify wrote it, or "
                      "bs is not a multiple of the writer's");
            return mismatch(file, offset, err);
        }
        if (check_intact(unit, size, offset, err))
            return mismatch(file, offset, err);
        if (compare_with_first_unit(
                verifier, (struct first_unit){signature_of(unit), offset, request->file}, err))
            return -1;
    }
    return 0;
}
