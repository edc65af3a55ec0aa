-- name: find_source
SELECT run_id FROM source WHERE digest = ?;

-- name: insert_source
INSERT OR IGNORE INTO source (digest, run_id) VALUES (?, ?);

-- name: import_run
INSERT INTO run (uuid, tool, version, started_at, status, plan, command, rounds, labels, lab,
                 inquiry)
VALUES (?, ?, ?, coalesce(strftime('%Y-%m-%dT%H:%M:%fZ', ? / 1e3, 'unixepoch'),
                          strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
        'complete', ?, ?, ?, ?, ?, ?);

-- name: import_trial
INSERT INTO trial (case_id, machine, round, error, status, boot, started_at)
SELECT id, ?3, ?4, ?5, iif(?5 IS NULL, 'ok', 'failed'), ?6,
       strftime('%Y-%m-%dT%H:%M:%fZ', ?7 / 1e3, 'unixepoch')
FROM run_case WHERE run_id = ?1 AND position = ?2;

-- name: import_result
INSERT INTO result (trial_id, job, direction, target, bytes_per_s, iops, ops, bytes, lat_mean_ns,
                    lat_p50_ns, lat_p99_ns, lat_p999_ns, lat_max_ns, service_p50_ns, service_p99_ns,
                    duration_ns, cpu_ns_per_op, stall_count, stall_ns, captures)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- Each direction of a job may repeat it.
-- name: import_phase
INSERT OR IGNORE INTO phase (trial_id, job, position, name, duration_ns) VALUES (?, ?, ?, ?, ?);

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
