-- name: find_source
SELECT run_id FROM source WHERE digest = ?;

-- name: insert_source
INSERT OR IGNORE INTO source (digest, run_id) VALUES (?, ?);

-- name: import_run
INSERT INTO run (uuid, tool, version, started_at, status, plan, command, rounds, labels, lab)
VALUES (?, ?, ?, strftime('%Y-%m-%dT%H:%M:%fZ', ? / 1e3, 'unixepoch'), 'complete', ?, ?, ?, ?, ?);

-- name: import_trial
INSERT INTO trial (case_id, machine, round, error, status, boot, started_at)
SELECT id, ?3, ?4, ?5, iif(?5 IS NULL, 'ok', 'failed'), ?6,
       strftime('%Y-%m-%dT%H:%M:%fZ', ?7 / 1e3, 'unixepoch')
FROM run_case WHERE run_id = ?1 AND position = ?2;

-- name: finish_import
UPDATE run SET (status, finished_at) = (
    SELECT iif(min(status = 'ok'), 'complete', 'incomplete'), max(started_at)
    FROM trials WHERE run_id = ?1)
WHERE id = ?1;

-- name: list_imported_jobs
SELECT version, case_key, position, options
FROM (SELECT version, case_key, min(run_case.id) AS case_id
      FROM run JOIN run_case ON run_case.run_id = run.id WHERE tool = 'fio'
      GROUP BY 1, 2, (SELECT group_concat(options) FROM job WHERE case_id = run_case.id))
JOIN job USING (case_id) ORDER BY case_id, position;
