-- Where ?1 is a set of runs, it is a JSON array of their numbers.

-- name: runs_between
SELECT id FROM run WHERE id BETWEEN ? AND ? ORDER BY id;

-- name: runs_labelled
SELECT id FROM run
WHERE EXISTS (SELECT 1 FROM json_each(run.labels) WHERE key = ?1 AND CAST(value AS TEXT) = ?2)
ORDER BY id;

-- name: run_from_last
SELECT id FROM run ORDER BY id DESC LIMIT 1 OFFSET ?;

-- Runs with one plan_key have the same cases. ?2 asks for the columns that can be long.
-- name: read_run
SELECT uuid, tool, version, started_at, status, plan, rounds, seed, schedule, labels, inquiry,
       iif(?2, plan_text, NULL) AS plan_text, iif(?2, command, NULL) AS command,
       iif(?2 OR setting IS NULL, setting, '{}') AS setting,
       (SELECT group_concat(case_key, '') FROM run_case WHERE run_id = ?1) AS plan_key
FROM run WHERE id = ?1;

-- name: list_jobs
SELECT case_id, run_case.position AS case_position, job.position, name AS job, options, file_stem,
       coalesce(job.variant, run_case.variant) AS job_variant,
       coalesce(job.levels, run_case.levels) AS job_levels,
       case_key, run_case.variant, run_case.levels, chain
FROM run_case JOIN job ON job.case_id = run_case.id
WHERE run_id = ?
ORDER BY run_case.position, job.position;

-- name: count_trials
SELECT count(DISTINCT machine) AS machines, count(*) AS trials,
       total(status = 'ok') AS ok, total(status = 'failed') AS failed
FROM run_case JOIN trial ON trial.case_id = run_case.id WHERE run_id = ?;

-- A row for the machines that are alike.
-- name: describe_machines
SELECT arch, os || ' ' || kernel AS system, cpu, filesystems, count(DISTINCT machine) AS machines,
       min(machine) AS first_machine, max(machine) AS last_machine
FROM (SELECT *, (SELECT group_concat(DISTINCT value) FROM fact
                 WHERE fact.boot = boot.id AND name = 'filesystem') AS filesystems
      FROM boot WHERE run_id IN (SELECT value FROM json_each(?1)))
GROUP BY arch, os, kernel, cpu, filesystems
ORDER BY min(id);

-- name: list_warnings
SELECT text, min(machine) AS first_machine, max(machine) AS last_machine,
       count(DISTINCT machine) AS machines
FROM warning WHERE run_id IN (SELECT value FROM json_each(?1))
GROUP BY text ORDER BY min(id);

-- name: list_own_warnings
SELECT text FROM warning WHERE run_id = ? AND machine = '' ORDER BY id;

-- The facts of each machine's targets: as run ?1 first had them; or, if that is 0, as they were in
-- the machine's last run, if that is recent.
-- name: recall_targets
SELECT machine, boot_id, target, name, value
FROM boot JOIN fact ON fact.boot = boot.id
WHERE target <> '' AND name IN ('path', 'mount_point', 'filesystem', 'device', 'device_model')
  AND boot.id IN (
    SELECT min(id) FROM boot WHERE run_id = ?1 GROUP BY machine
    UNION ALL
    SELECT max(id) FROM boot WHERE ?1 = 0 AND id > (SELECT max(id) FROM boot) - 10000
    GROUP BY +machine);

-- name: list_statuses
SELECT machine, position, round, status
FROM run_case JOIN trial ON trial.case_id = run_case.id WHERE run_id = ?;

-- name: list_results
SELECT * FROM results WHERE run_id IN (SELECT value FROM json_each(?1))
ORDER BY run_id, case_number, machine, round, job_number, NOT is_main(direction), direction;

-- name: list_slots
SELECT DISTINCT round, position FROM run_case JOIN trial ON trial.case_id = run_case.id
WHERE run_id = ? ORDER BY round;
