-- A dataset is read from the top down, so that what a condition rules out is never visited.
-- Where ?1 is a set of runs, it is a JSON array of their numbers.

-- name: list_key_names
SELECT DISTINCT 'labels' AS kind, key AS name
FROM run, json_each(run.labels)
WHERE run.id IN (SELECT value FROM json_each(?1))
UNION ALL
SELECT DISTINCT 'axes', key
FROM run_case, json_each(run_case.levels)
WHERE run_id IN (SELECT value FROM json_each(?1)) AND position = 0
UNION ALL
SELECT DISTINCT 'facts', name
FROM fact
WHERE boot IN (SELECT max(id) FROM boot WHERE run_id IN (SELECT value FROM json_each(?1))
               GROUP BY machine);

-- Runs with one plan_key have the same cases.
-- name: list_dataset_runs
SELECT id, CAST(id AS TEXT) AS run, plan, tool, started_at, labels,
       (SELECT group_concat(case_key, '') FROM run_case WHERE run_id = run.id) AS plan_key
FROM run
WHERE id IN (SELECT value FROM json_each(?1))
ORDER BY started_at, id;

-- name: list_dataset_jobs
SELECT case_id, job.position, job.name AS job, variant, case_key, levels, options
FROM run_case JOIN job ON job.case_id = run_case.id
WHERE run_id = ?
ORDER BY run_case.position, job.position;

-- name: list_dataset_boots
SELECT id, machine FROM boot WHERE run_id = ? ORDER BY id;

-- Of a job on several targets, joined by ':', the first speaks for them.
-- name: gather_facts
SELECT json_group_object(name, value) AS facts
FROM fact
WHERE boot = ?1 AND (target = '' OR target = ?2 OR instr(?2, target || ':') = 1);

-- name: list_dataset_trials
SELECT trial_id, direction, target, ops, bytes, duration_ns,
       ops * 1e9 / duration_ns AS iops,
       CASE WHEN direction <> 'sync' THEN bytes * 1e9 / duration_ns END AS bytes_per_s,
       lat_mean_ns, lat_p50_ns, lat_p99_ns, lat_p999_ns, lat_max_ns, service_p50_ns,
       service_p99_ns, cpu_ns_per_op, stall_count, stall_ns,
       CASE WHEN ?5 THEN (SELECT json_group_object('phase.' || name, duration_ns) FROM phase
                          WHERE phase.trial_id = trial.id AND phase.job = ?2) END AS phases
FROM trial JOIN result ON result.trial_id = trial.id AND result.job = ?2
WHERE trial.case_id = ?1 AND trial.machine = ?3 AND +trial.boot = ?4
ORDER BY direction = 'sync', direction, target, round;
