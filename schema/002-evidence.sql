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
