-- Version 2.

-- The levels that reached a job, as it is labelled with them. NULL stands for its case's.
ALTER TABLE job ADD COLUMN variant TEXT;
ALTER TABLE job ADD COLUMN levels TEXT CHECK (json_type(levels) = 'object');

-- The question that a run was asked, by which metrics, and how it decides when to stop.
ALTER TABLE run ADD COLUMN inquiry TEXT CHECK (json_type(inquiry) = 'object');

-- Rates that an import gave. Where they are NULL, the views work them out from the other columns.
ALTER TABLE result ADD COLUMN iops REAL;
ALTER TABLE result ADD COLUMN bytes_per_s REAL;

-- The figures that were captured from a program's output, by name.
ALTER TABLE result ADD COLUMN captures TEXT CHECK (json_type(captures) = 'object');

-- The end of a console that fell silent, or what the kernel logged, during a trial.
CREATE TABLE kernel_log (
    trial_id INTEGER PRIMARY KEY REFERENCES trial ON DELETE CASCADE,
    text TEXT NOT NULL
);

-- What a run was warned of as it was planned, checked, run or imported. The warnings that follow
-- from its figures are not here, since they can be worked out again.
CREATE TABLE warning (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
    machine TEXT NOT NULL, -- empty if it is about the whole run
    text TEXT NOT NULL,
    UNIQUE (run_id, machine, text)
);

-- Where the time of a job's threads went while they were measured, summed over the threads.
CREATE TABLE budget (
    trial_id INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    job INTEGER NOT NULL,
    user_ns INTEGER NOT NULL,
    kernel_ns INTEGER NOT NULL,
    runnable_ns INTEGER,           -- waiting for a CPU. If the system does not say, that is in the next
    blocked_ns INTEGER NOT NULL,
    paused_ns INTEGER NOT NULL,    -- asleep on purpose, for thinktime or a rate
    stack_samples INTEGER,         -- both NULL if it was not profiled
    lost_samples INTEGER,
    cpu_samples INTEGER,           -- that divided the CPU time, which is exact, between the first two
    PRIMARY KEY (trial_id, job)
) WITHOUT ROWID;

-- Function names from the root, joined by ';'. All trials share these.
CREATE TABLE stack (
    id INTEGER PRIMARY KEY,
    frames TEXT NOT NULL UNIQUE
);

CREATE TABLE stack_time (
    trial_id INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    job INTEGER NOT NULL,
    state INTEGER NOT NULL,      -- 0 running, 1 runnable, 2 blocked
    stack INTEGER NOT NULL,      -- in `stack`
    duration_ns INTEGER NOT NULL,
    stalled_ns INTEGER NOT NULL, -- the part of that which fell within the job's stalls
    PRIMARY KEY (trial_id, job, state, stack)
) WITHOUT ROWID;

-- What a thread of the job was doing for most of a stall.
CREATE TABLE stall_state (
    trial_id INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    job INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    state TEXT NOT NULL,
    stack INTEGER, -- in `stack`
    PRIMARY KEY (trial_id, job, start_ns)
) WITHOUT ROWID;

-- A stretch of a histogram: buckets of one width that follow one another from low_ns.
CREATE TABLE histogram (
    trial_id INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    job INTEGER NOT NULL,
    direction TEXT NOT NULL,
    is_service INTEGER NOT NULL,
    low_ns INTEGER NOT NULL,
    width_ns INTEGER NOT NULL,
    counts TEXT NOT NULL, -- a JSON array, of at most 128
    PRIMARY KEY (trial_id, job, direction, is_service, low_ns)
) WITHOUT ROWID;

INSERT INTO histogram
WITH RECURSIVE
zeros (many, text) AS (SELECT 0, '' UNION ALL SELECT many + 1, text || '0,' FROM zeros WHERE many < 127),
placed AS (
    SELECT *, (low_ns - lag(low_ns) OVER stretch) / width - 1 AS skipped
    FROM (SELECT *, high_ns - low_ns + 1 AS width FROM bucket)
    WINDOW stretch AS (
        PARTITION BY trial_id, job, direction, is_service, width, low_ns % width, low_ns / width / 128
        ORDER BY low_ns)),
joined AS (
    SELECT trial_id, job, direction, is_service, low_ns, width, skipped,
           group_concat(text || count) OVER stretch AS counts
    FROM placed JOIN zeros ON many = coalesce(skipped, 0)
    WINDOW stretch AS (
        PARTITION BY trial_id, job, direction, is_service, width, low_ns % width, low_ns / width / 128
        ORDER BY low_ns ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING))
SELECT trial_id, job, direction, is_service, low_ns, width, '[' || counts || ']'
FROM joined WHERE skipped IS NULL;

-- What all the counters of a trial read in one interval.
CREATE TABLE counter_interval (
    trial_id INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    readings TEXT NOT NULL, -- a JSON array, with null for a counter that has none there
    PRIMARY KEY (trial_id, start_ns)
) WITHOUT ROWID;

-- Where it is in those arrays. NULL if it was not sampled.
ALTER TABLE counter ADD COLUMN place INTEGER;

UPDATE counter SET place = sampled.place
FROM (SELECT trial_id, name, row_number() OVER (PARTITION BY trial_id ORDER BY name) - 1 AS place
      FROM counter_sample GROUP BY trial_id, name) AS sampled
WHERE (counter.trial_id, counter.name) = (sampled.trial_id, sampled.name);

INSERT INTO counter_interval
SELECT trial_id, start_ns, duration_ns, readings FROM (
    SELECT trial_id, start_ns, span.duration_ns, place,
           json_group_array(counter_sample.value) OVER (
               PARTITION BY trial_id, start_ns ORDER BY place
               ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS readings
    FROM (SELECT trial_id, start_ns, max(duration_ns) AS duration_ns
          FROM counter_sample GROUP BY trial_id, start_ns) AS span
    JOIN counter USING (trial_id)
    LEFT JOIN counter_sample USING (trial_id, name, start_ns)
    WHERE place IS NOT NULL)
WHERE place = 0;

DROP TABLE bucket;
DROP TABLE counter_sample;
