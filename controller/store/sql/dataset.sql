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
               GROUP BY facts_digest);

-- Runs with one plan_key have the same cases.
-- name: list_dataset_runs
SELECT id, CAST(id AS TEXT) AS run, plan, tool, started_at, labels,
       (SELECT group_concat(case_key, '') FROM run_case WHERE run_id = run.id) AS plan_key
FROM run
WHERE id IN (SELECT value FROM json_each(?1))
ORDER BY started_at, id;

-- name: list_dataset_jobs
SELECT case_id, job.position,
       json_object('job', job.name, 'variant', coalesce(job.variant, run_case.variant),
                   'case_key', case_key, 'axes', json(run_case.levels),
                   'levels', json(coalesce(job.levels, run_case.levels)), 'options', json(options))
FROM run_case JOIN job ON job.case_id = run_case.id
WHERE run_id = ?
ORDER BY run_case.position, job.position;

-- name: list_dataset_boots
SELECT id, machine, boot_id, coalesce(facts_digest, '#' || id) AS facts
FROM boot WHERE run_id = ? ORDER BY id;

-- Of a job on several targets, joined by ':', the first speaks for them.
-- name: gather_facts
SELECT json_group_object(name, value) AS facts
FROM fact
WHERE boot = ?1 AND (target = '' OR target = ?2 OR instr(?2, target || ':') = 1);

-- The last column has the metrics that are no column: ?5 asks for phases, and ?6 for counters.
-- name: list_dataset_trials
SELECT trial_id, direction, target, ops, bytes, duration_ns,
       ops * 1e9 / duration_ns AS iops,
       CASE WHEN direction <> 'sync' THEN bytes * 1e9 / duration_ns END AS bytes_per_s,
       lat_mean_ns, lat_p50_ns, lat_p99_ns, lat_p999_ns, lat_max_ns, service_p50_ns,
       service_p99_ns, cpu_ns_per_op, stall_count, stall_ns,
       CASE WHEN ?5 OR ?6 THEN (SELECT json_group_object(name, value) FROM (
           SELECT 'phase.' || name AS name, duration_ns AS value
           FROM phase WHERE ?5 AND phase.trial_id = trial.id AND phase.job = ?2
           UNION ALL
           SELECT 'counter.' || name, value FROM counters WHERE ?6 AND counters.trial_id = trial.id
           UNION ALL
           SELECT 'trial_ops', total(ops)
           FROM result AS own WHERE own.trial_id = trial.id AND own.direction <> 'sync'
           UNION ALL
           SELECT 'trial_syncs', total(ops)
           FROM result AS own WHERE own.trial_id = trial.id AND own.direction = 'sync'
           UNION ALL
           SELECT 'trial_write_bytes', total(bytes)
           FROM result AS own WHERE own.trial_id = trial.id AND own.direction = 'write'
           UNION ALL
           SELECT 'trial_ns', max(duration_ns) FROM result AS own WHERE own.trial_id = trial.id
       )) END
FROM trial JOIN result ON result.trial_id = trial.id AND result.job = ?2
WHERE trial.case_id = ?1 AND trial.machine = ?3 AND +trial.boot = ?4
ORDER BY direction = 'sync', direction, target, round;

-- name: list_dataset_gaps
SELECT machine, boot AS id, '#' || coalesce(boot, '') AS facts, status, count(*) AS trials,
       json_group_array(trial.id) AS ids
FROM trial WHERE case_id = ? AND status <> 'ok'
GROUP BY machine, boot, status;

-- The latest ?3 runs that have any of the case keys ?1 on any of the machines ?2, up to the date ?4.
-- name: list_runs_like
SELECT json_group_array(id) AS runs FROM (
    SELECT id FROM run
    WHERE id IN (SELECT run_id FROM run_case WHERE case_key IN (SELECT value FROM json_each(?1)))
      AND EXISTS (SELECT 1 FROM boot
                  WHERE run_id = run.id AND +machine IN (SELECT value FROM json_each(?2)))
      AND started_at <= coalesce(?4, started_at)
    ORDER BY started_at DESC LIMIT ?3);
