-- Version 2.

-- The levels that reached a job, as it is labelled with them. NULL stands for its case's.
ALTER TABLE job ADD COLUMN variant TEXT;
ALTER TABLE job ADD COLUMN levels TEXT CHECK (json_type(levels) = 'object');

-- The question that a run was asked, by which metrics, and how it decides when to stop.
ALTER TABLE run ADD COLUMN inquiry TEXT CHECK (json_type(inquiry) = 'object');

-- Rates that an import gave. Where they are NULL, the views work them out from the other columns.
ALTER TABLE result ADD COLUMN iops REAL;
ALTER TABLE result ADD COLUMN bytes_per_s REAL;

-- What a run was warned of as it was planned, checked, run or imported. The warnings that follow
-- from its figures are not here, since they can be worked out again.
CREATE TABLE warning (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
    machine TEXT NOT NULL, -- empty if it is about the whole run
    text TEXT NOT NULL,
    UNIQUE (run_id, machine, text)
);
