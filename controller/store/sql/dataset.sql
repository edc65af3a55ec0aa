-- A dataset is read from the top down, so that what a condition rules out is never visited.
-- Where ?1 is a set of runs, it is a JSON array of their numbers.

-- name: list_label_names
SELECT DISTINCT key FROM run, json_each(run.labels) WHERE run.id IN (SELECT value FROM json_each(?1));

-- name: list_axis_names
SELECT DISTINCT key FROM run_case, json_each(run_case.levels)
WHERE run_id IN (SELECT value FROM json_each(?1));

-- name: list_fact_names
SELECT DISTINCT name AS key FROM fact
WHERE boot IN (SELECT max(id) FROM boot WHERE run_id IN (SELECT value FROM json_each(?1))
               GROUP BY facts_digest);

-- name: list_column_names
WITH csv AS (SELECT id, labels FROM run WHERE tool = 'csv' AND id IN (SELECT value FROM json_each(?1)))
SELECT key FROM csv, json_each(labels)
UNION SELECT key FROM csv JOIN run_case ON run_id = csv.id AND position = 0, json_each(levels)
UNION SELECT name FROM csv JOIN fact ON boot = (SELECT min(id) FROM boot WHERE run_id = csv.id);

-- name: list_job_kinds
SELECT DISTINCT options
FROM run_case JOIN job ON job.case_id = run_case.id
WHERE run_id IN (SELECT value FROM json_each(?1));

-- name: list_periods
SELECT id, machine, boot_id, coalesce(facts_digest, '#' || id) AS digest
FROM boot WHERE run_id = ? ORDER BY id;

-- Of a job on several targets, joined by ':', the first speaks for them.
-- name: read_facts
SELECT json_group_object(name, value) FILTER (WHERE target = '') AS of_machine,
       json_group_object(name, value) FILTER (WHERE target <> '') AS of_target
FROM fact
WHERE boot = ?1 AND (target = '' OR target = ?2 OR instr(?2, target || ':') = 1);

-- It has a column for each metric of a result.
-- name: list_trials
SELECT trial_id, round, attempt, direction, target, ops, bytes, duration_ns,
       coalesce(iops, ops * 1e9 / duration_ns) AS iops,
       coalesce(bytes_per_s, bytes * 1e9 / duration_ns) AS bytes_per_s,
       lat_mean_ns, lat_p50_ns, lat_p99_ns, lat_p999_ns, lat_max_ns, service_p50_ns,
       service_p99_ns, cpu_ns_per_op, stall_count, stall_ns
FROM trial JOIN result ON result.trial_id = trial.id AND result.job = ?2
WHERE trial.case_id = ?1 AND trial.machine = ?3 AND +trial.boot = ?4
ORDER BY NOT is_main(direction), direction, target, round;

-- The other metrics, each of the trial ?1, the item ?2 and the job ?3.
-- name: read_phase
SELECT duration_ns FROM phase WHERE trial_id = ?1 AND name = ?2 AND job = ?3;

-- name: read_counter
SELECT value FROM counters WHERE trial_id = ?1 AND name = ?2;

-- name: read_capture
SELECT value FROM result, json_each(captures) WHERE trial_id = ?1 AND key = ?2 AND job = ?3;

-- Where nothing moves data, the operations are the runs of programs.
-- name: read_trial_ops
SELECT coalesce(sum(1.0 * ops) FILTER (WHERE coalesce(direction = ?2, is_main(direction))),
                total(ops) FILTER (WHERE ?2 IS NULL AND direction = 'exec'))
FROM result WHERE trial_id = ?1;

-- name: read_trial_bytes
SELECT total(bytes) FROM result
WHERE trial_id = ?1 AND coalesce(direction = ?2, is_main(direction));

-- name: read_trial_time
SELECT max(duration_ns) FROM result WHERE trial_id = ?1;

-- name: list_gaps
SELECT id, machine, boot, status, error FROM trial
WHERE case_id = ? AND status <> 'ok' ORDER BY machine, round;

-- The latest ?3 runs that have any of the case keys ?1 on any of the machines ?2, up to the date ?4.
-- name: list_runs_like
SELECT id FROM run
WHERE id IN (SELECT run_id FROM run_case WHERE case_key IN (SELECT value FROM json_each(?1)))
  AND EXISTS (SELECT 1 FROM boot
              WHERE run_id = run.id AND +machine IN (SELECT value FROM json_each(?2)))
  AND started_at <= coalesce(?4, started_at)
ORDER BY started_at DESC, id DESC LIMIT ?3;
