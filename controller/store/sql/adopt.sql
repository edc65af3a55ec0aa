-- name: find_source
SELECT run_id FROM source WHERE digest = ?;

-- name: insert_source
INSERT OR IGNORE INTO source (digest, run_id) VALUES (?, ?);

-- name: adopt_run
INSERT INTO run (uuid, tool, version, started_at, status, plan, command, rounds, labels, lab)
VALUES (?, 'fio', ?, strftime('%Y-%m-%dT%H:%M:%fZ', ? / 1e3, 'unixepoch'), 'complete', ?, ?, ?, ?, ?);

-- name: adopt_trial
INSERT INTO trial (case_id, machine, round, error, status, boot, started_at)
VALUES (?1, ?2, ?3, ?4, iif(?4 IS NULL, 'ok', 'failed'), ?5,
        strftime('%Y-%m-%dT%H:%M:%fZ', ?6 / 1e3, 'unixepoch'));

-- name: finish_adoption
UPDATE run SET (status, finished_at) = (
    SELECT iif(min(status = 'ok'), 'complete', 'incomplete'), max(started_at)
    FROM trials WHERE run_id = ?1)
WHERE id = ?1;

-- name: list_adopted_cases
SELECT DISTINCT version, case_key,
       (SELECT json_group_array(json_object('options', json(options)))
        FROM (SELECT options FROM job WHERE case_id = run_case.id ORDER BY position)) AS jobs
FROM run JOIN run_case ON run_case.run_id = run.id WHERE tool = 'fio';

-- name: list_adoption_warnings
SELECT text FROM warning WHERE run_id = ? ORDER BY id;
