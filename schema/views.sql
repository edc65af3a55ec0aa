-- The public interface. This runs again after every migration, so a view is edited here, in place.
-- It uses nothing that plain sqlite3 lacks. Columns may be added at the end, and never renamed.

DROP VIEW IF EXISTS runs;
CREATE VIEW runs AS
SELECT id AS run_id, uuid, started_at, plan, labels, status,
       finished_at, tool, version, seed, rounds, schedule, command, plan_text, lab,
       json_extract(inquiry, '$.question') AS question
FROM run;

DROP VIEW IF EXISTS trials;
CREATE VIEW trials AS
SELECT trial.id AS trial_id, run_case.run_id, trial.machine, boot.boot_id, trial.round,
       run_case.variant, run_case.case_key, trial.started_at, trial.status, trial.error,
       trial.start_error_ns, run_case.position + 1 AS case_number, trial.attempt,
       trial.boot AS facts_id
FROM trial
JOIN run_case ON run_case.id = trial.case_id
LEFT JOIN boot ON boot.id = trial.boot;

DROP VIEW IF EXISTS results;
CREATE VIEW results AS
SELECT trial.id AS trial_id, run_case.run_id, trial.started_at, run.tool, run.plan,
       job.name AS job, coalesce(job.variant, run_case.variant) AS variant, job.params,
       run_case.case_key, run.labels,
       trial.machine, result.target, boot.arch, boot.os, boot.kernel, boot.cpu, result.filesystem,
       trial.round, result.direction, result.ops, result.bytes, result.duration_ns,
       CASE WHEN result.direction <> 'exec'
            THEN coalesce(result.iops, result.ops * 1e9 / result.duration_ns) END AS iops,
       CASE WHEN result.direction <> 'exec'
            THEN coalesce(result.bytes_per_s, result.bytes * 1e9 / result.duration_ns)
       END AS bytes_per_s,
       result.lat_mean_ns, result.lat_p50_ns, result.lat_p99_ns, result.lat_p999_ns,
       result.lat_max_ns, result.service_p50_ns, result.service_p99_ns, result.cpu_ns_per_op,
       result.stall_count, result.stall_ns, run_case.position + 1 AS case_number,
       job.position + 1 AS job_number, result.captures
FROM result
JOIN trial ON trial.id = result.trial_id
JOIN run_case ON run_case.id = trial.case_id
JOIN run ON run.id = run_case.run_id
JOIN job ON job.case_id = trial.case_id AND job.position = result.job
LEFT JOIN boot ON boot.id = trial.boot;

DROP VIEW IF EXISTS captures;
CREATE VIEW captures AS
SELECT DISTINCT result.trial_id, job.name AS job, figure.key AS name, figure.value
FROM result
JOIN json_each(result.captures) AS figure
JOIN trial ON trial.id = result.trial_id
JOIN job ON job.case_id = trial.case_id AND job.position = result.job;

DROP VIEW IF EXISTS kernel_logs;
CREATE VIEW kernel_logs AS SELECT trial_id, text FROM kernel_log;

DROP VIEW IF EXISTS phases;
CREATE VIEW phases AS
SELECT phase.trial_id, job.name AS job, phase.name AS phase, phase.duration_ns
FROM phase
JOIN trial ON trial.id = phase.trial_id
JOIN job ON job.case_id = trial.case_id AND job.position = phase.job;

DROP VIEW IF EXISTS samples;
CREATE VIEW samples AS
SELECT sample.trial_id, job.name AS job, sample.direction, sample.start_ns, sample.duration_ns,
       sample.ops, sample.bytes
FROM sample
JOIN trial ON trial.id = sample.trial_id
JOIN job ON job.case_id = trial.case_id AND job.position = sample.job;

DROP VIEW IF EXISTS stalls;
CREATE VIEW stalls AS
SELECT stall.trial_id, job.name AS job, stall.start_ns, stall.duration_ns, stall.cause,
       stall_state.state, stack.frames AS stack
FROM stall
LEFT JOIN stall_state USING (trial_id, job, start_ns)
LEFT JOIN stack ON stack.id = stall_state.stack
JOIN trial ON trial.id = stall.trial_id
JOIN job ON job.case_id = trial.case_id AND job.position = stall.job;

-- A few samples say too little of how the CPU time divides.
DROP VIEW IF EXISTS budgets;
CREATE VIEW budgets AS
SELECT budget.trial_id, job.name AS job, user_ns + kernel_ns AS cpu_ns,
       CASE WHEN cpu_samples < 10 THEN NULL ELSE user_ns END AS user_ns,
       CASE WHEN cpu_samples < 10 THEN NULL ELSE kernel_ns END AS kernel_ns,
       runnable_ns, blocked_ns, paused_ns, cpu_samples, stack_samples, lost_samples
FROM budget
JOIN trial ON trial.id = budget.trial_id
JOIN job ON job.case_id = trial.case_id AND job.position = budget.job;

DROP VIEW IF EXISTS stacks;
CREATE VIEW stacks AS
SELECT stack_time.trial_id, job.name AS job,
       CASE state WHEN 0 THEN 'running' WHEN 1 THEN 'runnable' ELSE 'blocked' END AS state,
       stack.frames AS stack, stack_time.duration_ns, stack_time.stalled_ns
FROM stack_time
JOIN stack ON stack.id = stack_time.stack
JOIN trial ON trial.id = stack_time.trial_id
JOIN job ON job.case_id = trial.case_id AND job.position = stack_time.job;

DROP VIEW IF EXISTS histograms;
CREATE VIEW histograms AS
SELECT histogram.trial_id, job.name AS job, histogram.direction,
       CASE WHEN is_service THEN 'service' ELSE 'latency' END AS kind,
       low_ns + bucket.key * width_ns AS low_ns,
       low_ns + bucket.key * width_ns + (width_ns - 1) AS high_ns, bucket.value AS count
FROM histogram
JOIN trial ON trial.id = histogram.trial_id
JOIN job ON job.case_id = trial.case_id AND job.position = histogram.job
JOIN json_each(counts) AS bucket
WHERE bucket.value > 0;

DROP VIEW IF EXISTS counters;
CREATE VIEW counters AS
SELECT counter.trial_id, counter_name.name, counter.value
FROM counter
JOIN counter_name ON counter_name.id = counter.name;

DROP VIEW IF EXISTS counter_samples;
CREATE VIEW counter_samples AS
SELECT * FROM (
    SELECT counter.trial_id, start_ns, counter_name.name,
           json_extract(readings, '$[' || place || ']') AS value, duration_ns
    FROM counter
    JOIN counter_name ON counter_name.id = counter.name
    JOIN counter_interval ON counter_interval.trial_id = counter.trial_id
    WHERE place IS NOT NULL)
WHERE value IS NOT NULL;

DROP VIEW IF EXISTS facts;
CREATE VIEW facts AS
SELECT boot.run_id, boot.machine, boot.boot_id, nullif(fact.target, '') AS target, fact.name,
       fact.value, boot.id AS facts_id
FROM fact
JOIN boot ON boot.id = fact.boot;

-- A rate is over the time until the last machine finished, so it is one that they kept up together.
-- Trials that a resume ran later are of another attempt.
DROP VIEW IF EXISTS totals;
CREATE VIEW totals AS
SELECT run_id, case_number, job_number, job, variant, round, direction, count(*) AS machines,
       sum(ops) AS ops, sum(bytes) AS bytes, max(duration_ns) AS duration_ns,
       total(ops) * 1e9 / max(duration_ns) AS iops,
       total(bytes) * 1e9 / max(duration_ns) AS bytes_per_s, max(lat_max_ns) AS lat_max_ns,
       attempt
FROM results JOIN (SELECT run_id, schedule FROM runs) USING (run_id)
JOIN (SELECT id AS trial_id, attempt FROM trial) USING (trial_id)
WHERE schedule = 'together'
GROUP BY run_id, case_number, job_number, round, direction, attempt
HAVING count(*) > 1;

DROP VIEW IF EXISTS warnings;
CREATE VIEW warnings AS
SELECT run_id, nullif(machine, '') AS machine, text AS warning FROM warning ORDER BY id;
