#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>

#include "agent/worker/load/distribution.h"
#include "agent/worker/load/offsets.h"
#include "proto/wire.h"

#define BLOCK UINT64_C(4096)

static Iolab__Job *random_job(struct arena *arena)
{
    Iolab__Job *job = wire_new(arena, &iolab__job__descriptor);

    job->rw = wire_new(arena, &iolab__pattern__descriptor);
    job->rw->kind = IOLAB__PATTERN__KIND__RANDREAD;
    return job;
}

static void give_sizes_up_to(Iolab__Job *job, uint64_t most, struct arena *arena)
{
    Iolab__Range *range = wire_new(arena, &iolab__range__descriptor);

    range->low = BLOCK;
    range->high = most;
    job->bsrange = wire_new(arena, &iolab__range_pair__descriptor);
    job->bsrange->read = job->bsrange->write = range;
}

static void check_passes(const struct offsets_setup *setup, struct arena *arena)
{
    struct offsets *offsets = offsets_new(setup, arena);
    unsigned char *visits[3];
    uint64_t blocks = 0;

    for (size_t f = 0; f < setup->file_count; f++) {
        visits[f] = arena_calloc(arena, (size_t)(setup->files[f].length / BLOCK), 1);
        blocks += setup->files[f].length / BLOCK;
    }
    for (uint64_t done = 0; done < 2 * blocks;) {
        const struct engine_file *file;
        struct request request;

        offsets_next(offsets, ANY_FILE, &request);
        file = &setup->files[request.file];
        assert_true(request.length && request.offset >= file->offset);
        assert_true(request.offset + request.length <= file->offset + file->length);
        for (uint64_t at = 0; at < request.length; at += BLOCK, done++)
            assert_int_equal(visits[request.file][(request.offset + at - file->offset) / BLOCK]++,
                             done / blocks);
    }
}

TEST(any_mix_of_files_sizes_and_runs_visits_each_block_once_a_pass)
{
    for (uint64_t seed = 0; seed < 400; seed++) {
        struct arena arena = {0};
        Iolab__Job *job = random_job(&arena);
        struct engine_file files[3];
        struct prng prng = {seed};
        uint64_t most = 1 + prng_below(&prng, 2) * prng_below(&prng, 8);

        if (prng_below(&prng, 4))
            job->rw->step = (int64_t)prng_below(&prng, 5);
        else
            job->rw->kind = IOLAB__PATTERN__KIND__READ;
        give_sizes_up_to(job, most * BLOCK, &arena);
        job->file_service_type = wire_new(&arena, &iolab__service__descriptor);
        job->file_service_type->kind = (Iolab__Service__Kind)prng_below(&prng, 3);
        for (size_t f = 0; f < COUNT_OF(files); f++)
            files[f] = (struct engine_file){
                .offset = prng_below(&prng, 1u << 20) * BLOCK * 8,
                .length = most * BLOCK + prng_below(&prng, BLOCK << prng_below(&prng, 15))};
        check_passes(&(struct offsets_setup){job, DIR_READ, files, 1 + (size_t)(seed % 3), seed},
                     &arena);
        arena_free(&arena);
    }
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Independent draws would repeat some of these: about 8 among 2^18, of 2^32 blocks. */
TEST(on_16_tib_offsets_are_spread_evenly_and_never_repeat)
{
    static uint64_t seen[1 << 18];
    const size_t count = COUNT_OF(seen);
    struct engine_file file = {.length = UINT64_C(16) << 40};
    struct arena arena = {0};
    struct offsets *offsets =
        offsets_new(&(struct offsets_setup){random_job(&arena), DIR_READ, &file, 1, 1}, &arena);
    struct request request;

    for (size_t i = 0; i < count; i++) {
        offsets_next(offsets, ANY_FILE, &request);
        seen[i] = request.offset;
    }
    qsort(seen, count, sizeof *seen, ascending);
    for (size_t i = 1; i < count; i++) {
        assert_true(seen[i] > seen[i - 1] && seen[i] < file.length);
        assert_near((double)seen[i] / (double)file.length, (double)i / (double)count, 0.005);
    }
    arena_free(&arena);
}

TEST(zipf_gives_each_rank_its_share)
{
    static const double thetas[] = {0.5, 1, 1.2, 3};
    enum {
        RANKS = 20,
        DRAWS = 100000
    };

    for (size_t t = 0; t < COUNT_OF(thetas); t++) {
        Iolab__Distribution wanted = IOLAB__DISTRIBUTION__INIT;
        double counts[RANKS] = {0}, sum = 0;
        struct distribution zipf;
        struct prng prng = {t};

        wanted.kind = IOLAB__DISTRIBUTION__KIND__ZIPF;
        wanted.parameter = thetas[t];
        distribution_init(&zipf, &wanted, DIR_READ, RANKS, 7);
        for (int i = 0; i < DRAWS; i++)
            counts[distribution_draw(&zipf, &prng)]++;
        for (int rank = 1; rank <= RANKS; rank++)
            sum += pow(rank, -thetas[t]);
        for (unsigned rank = 1; rank <= RANKS; rank++) {
            double expected = DRAWS * pow(rank, -thetas[t]) / sum;

            assert_near(counts[shuffle_at(&zipf.scatter, rank - 1)], expected, 4 * sqrt(expected));
        }
    }
}

TEST(offsets_chosen_many_at_a_time_are_those_chosen_singly)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct arena arena = {0};
        Iolab__Job *job = random_job(&arena);
        struct engine_file file = {.offset = 3 * BLOCK, .length = (1 + seed) * BLOCK};
        struct offsets_setup setup = {job, DIR_READ, &file, 1, seed};
        struct offsets *singly, *together;

        job->rw->kind = seed % 5 ? job->rw->kind : IOLAB__PATTERN__KIND__READ;
        job->rw->step = seed % 5 == 1 ? 3 : 0;
        job->norandommap = seed % 5 == 2;
        singly = offsets_new(&setup, &arena);
        together = offsets_new(&setup, &arena);
        for (size_t count = 1; count <= 64; count += 3) {
            uint64_t list[64];
            struct request request;

            offsets_fill(together, list, count);
            for (size_t i = 0; i < count; i++) {
                offsets_next(singly, ANY_FILE, &request);
                assert_int_equal(list[i], request.offset);
                assert_int_equal(offsets_fixed_length(together), request.length);
            }
        }
        arena_free(&arena);
    }
}

RUN_TESTS(cmocka_unit_test(offsets_chosen_many_at_a_time_are_those_chosen_singly),
          cmocka_unit_test(any_mix_of_files_sizes_and_runs_visits_each_block_once_a_pass),
          cmocka_unit_test(on_16_tib_offsets_are_spread_evenly_and_never_repeat),
          cmocka_unit_test(zipf_gives_each_rank_its_share))
