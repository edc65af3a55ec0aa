-- Version 1. The views in views.sql are the interface, and docs/schema.md describes them.
-- Sizes are bytes and times are nanoseconds. Deleting a run deletes all that hangs from it.

CREATE TABLE run (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- so that a number is never reused
    uuid TEXT NOT NULL UNIQUE,
    tool TEXT NOT NULL,
    version TEXT NOT NULL,
    started_at TEXT NOT NULL,
    finished_at TEXT,
    status TEXT NOT NULL CHECK (status IN ('running', 'complete', 'incomplete', 'interrupted')),
    plan TEXT NOT NULL,
    plan_text TEXT,
    command TEXT,
    seed INTEGER,
    rounds INTEGER NOT NULL,
    schedule TEXT,
    labels TEXT NOT NULL CHECK (json_type(labels) = 'object'),
    lab TEXT NOT NULL, -- the start of its controller's public key
    setting TEXT,      -- JSON: how its machines were found, for finding them again
    attempts INTEGER NOT NULL DEFAULT 1 -- one more with each resume
);

CREATE INDEX run_still_running ON run (id) WHERE status = 'running';

-- A file of fio's that has been imported.
CREATE TABLE source (
    digest TEXT PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE
) WITHOUT ROWID;

CREATE INDEX source_by_run ON source (run_id);

-- It has a row while the file is only an export, which a later export may replace.
CREATE TABLE export (id INTEGER PRIMARY KEY);

CREATE TRIGGER no_longer_an_export AFTER INSERT ON run BEGIN DELETE FROM export; END;
CREATE TRIGGER resumed_in_export AFTER UPDATE OF attempts ON run BEGIN DELETE FROM export; END;

-- One machine, in one run and one boot; or several, if it rejoined the run with other facts.
CREATE TABLE boot (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
    machine TEXT NOT NULL,
    boot_id TEXT,
    arch TEXT,
    os TEXT,
    kernel TEXT,
    cpu TEXT,
    facts_digest TEXT, -- boots with one digest have the same facts, which are then read once
    UNIQUE (run_id, machine, boot_id, facts_digest)
);

CREATE TABLE fact (
    boot INTEGER NOT NULL REFERENCES boot ON DELETE CASCADE,
    target TEXT NOT NULL, -- empty for the machine's own
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (boot, target, name)
) WITHOUT ROWID;

-- A case. SQL has another use for that word.
CREATE TABLE run_case (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
    position INTEGER NOT NULL, -- from 0, in the plan's order
    chain INTEGER NOT NULL,
    variant TEXT NOT NULL,
    levels TEXT NOT NULL CHECK (json_type(levels) = 'object'), -- the variant
    case_key TEXT NOT NULL,
    UNIQUE (run_id, position)
);
CREATE INDEX run_case_by_key ON run_case (case_key);

CREATE TABLE job (
    id INTEGER PRIMARY KEY,
    case_id INTEGER NOT NULL REFERENCES run_case ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    file_stem TEXT,
    -- What is not a default, as a plan would write it; and every option that has a value.
    options TEXT NOT NULL CHECK (json_type(options) = 'object'),
    params TEXT NOT NULL CHECK (json_type(params) = 'object'),
    UNIQUE (case_id, position)
);

CREATE TABLE trial (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id INTEGER NOT NULL REFERENCES run_case ON DELETE CASCADE,
    machine TEXT NOT NULL,
    round INTEGER NOT NULL,
    attempt INTEGER NOT NULL DEFAULT 1,
    status TEXT NOT NULL DEFAULT 'pending' CHECK (
        status IN ('pending', 'ok', 'unsupported', 'refused', 'failed', 'lost', 'cancelled')),
    error TEXT,
    boot INTEGER REFERENCES boot ON DELETE CASCADE,
    started_at TEXT,
    start_error_ns INTEGER,
    UNIQUE (case_id, machine, round)
);
CREATE INDEX trial_by_boot ON trial (boot);

-- In the tables below, `job` is the job's position in the trial's case.

CREATE TABLE result (
    trial_id INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    job INTEGER NOT NULL,
    direction TEXT NOT NULL,
    target TEXT,
    filesystem TEXT,
    ops INTEGER,
    bytes INTEGER,
    duration_ns INTEGER,
    lat_mean_ns REAL,
    lat_p50_ns INTEGER,
    lat_p99_ns INTEGER,
    lat_p999_ns INTEGER,
    lat_max_ns INTEGER,
    service_p50_ns INTEGER,
    service_p99_ns INTEGER,
    cpu_ns_per_op REAL,
    stall_count INTEGER,
    stall_ns INTEGER,
    PRIMARY KEY (trial_id, job, direction)
) WITHOUT ROWID;

CREATE TABLE phase (
    trial_id INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    job INTEGER NOT NULL,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    duration_ns INTEGER NOT NULL,
    PRIMARY KEY (trial_id, job, position)
) WITHOUT ROWID;

CREATE TABLE sample (
    trial_id INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    job INTEGER NOT NULL,
    direction TEXT NOT NULL,
    start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    ops INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    PRIMARY KEY (trial_id, job, direction, start_ns)
) WITHOUT ROWID;

CREATE TABLE stall (
    trial_id INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    job INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    cause TEXT NOT NULL,
    PRIMARY KEY (trial_id, job, start_ns)
) WITHOUT ROWID;

CREATE TABLE bucket (
    trial_id INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    job INTEGER NOT NULL,
    direction TEXT NOT NULL,
    is_service INTEGER NOT NULL,
    low_ns INTEGER NOT NULL,
    high_ns INTEGER NOT NULL, -- inclusive; the last bucket ends at the maximum
    count INTEGER NOT NULL,
    PRIMARY KEY (trial_id, job, direction, is_service, low_ns)
) WITHOUT ROWID;

CREATE TABLE counter_name (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

CREATE TABLE counter (
    trial_id INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    name INTEGER NOT NULL REFERENCES counter_name,
    value INTEGER NOT NULL,
    PRIMARY KEY (trial_id, name)
) WITHOUT ROWID;

CREATE TABLE counter_sample (
    trial_id INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    name INTEGER NOT NULL REFERENCES counter_name,
    start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    value INTEGER NOT NULL,
    PRIMARY KEY (trial_id, name, start_ns)
) WITHOUT ROWID;
