-- Where ?1 is a set of runs, it is a JSON array of their numbers.

-- name: list_buckets
SELECT low_ns + key * width_ns AS low_ns, low_ns + key * width_ns + (width_ns - 1) AS high_ns,
       value AS count
FROM histogram JOIN json_each(counts)
WHERE trial_id = ? AND job = ? AND direction = ? AND is_service = ? AND value > 0;

-- name: list_stalls
SELECT run_id, trial_id, machine, round, start_ns, duration_ns, cause, name AS job, NULL AS options,
       state, frames AS stack,
       coalesce(job.variant, run_case.variant) AS job_variant,
       coalesce(job.levels, run_case.levels) AS job_levels, job.position AS job_position
FROM run_case
JOIN trial ON trial.case_id = run_case.id
JOIN stall ON stall.trial_id = trial.id
LEFT JOIN stall_state USING (trial_id, job, start_ns)
LEFT JOIN stack ON stack.id = stall_state.stack
JOIN job ON job.case_id = run_case.id AND job.position = stall.job
WHERE run_id IN (SELECT value FROM json_each(?1))
ORDER BY run_id, run_case.position, machine, round, name, start_ns;

-- name: list_timelines
SELECT trial_id, run_id, machine, variant, round, status,
       (SELECT total(duration_ns) FROM stall WHERE stall.trial_id = trials.trial_id) AS stalled
FROM trials
WHERE run_id IN (SELECT value FROM json_each(?1))
  AND EXISTS (SELECT 1 FROM sample WHERE sample.trial_id = trials.trial_id)
ORDER BY status = 'ok', stalled DESC, round, run_id DESC, case_number, machine;

-- name: list_intervals
SELECT job AS name, direction, 0 AS is_level, start_ns, duration_ns, bytes AS value
FROM samples WHERE trial_id = ?1 AND is_main(direction)
UNION ALL
SELECT name, NULL, name <> 'written_back_bytes', start_ns, duration_ns, value
FROM counter_samples
WHERE trial_id = ?1 AND name IN ('dirty_bytes', 'writeback_bytes', 'written_back_bytes')
ORDER BY name, direction, start_ns;

-- name: list_trial_stalls
SELECT job, start_ns, duration_ns, cause, state, stack FROM stalls
WHERE trial_id = ? ORDER BY start_ns;

-- name: trial_time
SELECT coalesce(CAST(round((julianday(trial.started_at) - 2440587.5) * 86400000) AS INTEGER), 0)
FROM trial WHERE id = ?;
