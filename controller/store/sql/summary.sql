-- Where ?1 is a set of runs, it is a JSON array of their numbers. Where a statement that takes
-- runs has a ?2 for trials, that is an array of the only ones to look at, or NULL.

-- name: runs_between
SELECT id FROM run WHERE id BETWEEN ? AND ? ORDER BY id;

-- name: run_from_last
SELECT id FROM run ORDER BY id DESC LIMIT 1 OFFSET ?;

-- name: describe_runs
SELECT run.id AS run_id, uuid, run.started_at, plan, labels, run.status, rounds, seed,
       count(DISTINCT machine) AS machines, count(trial.id) AS trials,
       count(CASE trial.status WHEN 'ok' THEN 1 END) AS ok,
       count(CASE trial.status WHEN 'failed' THEN 1 END) AS failed, tool
FROM run
LEFT JOIN run_case ON run_case.run_id = run.id
LEFT JOIN trial ON trial.case_id = run_case.id
WHERE run.id IN (SELECT value FROM json_each(?1))
GROUP BY run.id
ORDER BY run.id;

-- A row for the machines that are alike.
-- name: describe_machines
SELECT arch, os || ' ' || kernel AS system, cpu, filesystems, count(DISTINCT machine) AS machines,
       min(machine) AS first_machine, max(machine) AS last_machine
FROM (SELECT *, (SELECT group_concat(DISTINCT value) FROM fact
                 WHERE fact.boot = boot.id AND name = 'filesystem') AS filesystems
      FROM boot WHERE run_id IN (SELECT value FROM json_each(?1)))
GROUP BY arch, os, kernel, cpu, filesystems
ORDER BY min(id);

-- name: list_commands
SELECT command FROM run WHERE id IN (SELECT value FROM json_each(?1)) AND command IS NOT NULL
GROUP BY command ORDER BY min(id) LIMIT ?2;

-- name: list_results
SELECT * FROM results WHERE run_id IN (SELECT value FROM json_each(?1))
ORDER BY run_id, case_number, machine, round, job_number, direction = 'sync', direction;

-- Trials are pooled if they are of one job with one label, on one machine under the same facts.
-- name: summarise_results
WITH jobs AS MATERIALIZED (
    SELECT case_id, job.position, min(job.id) OVER (
        PARTITION BY run_id, name, coalesce(job.variant, case_id)) AS job_id
    FROM run_case JOIN job ON job.case_id = run_case.id
    WHERE run_id IN (SELECT value FROM json_each(?1))
), chosen AS (
    SELECT job_id, trial.machine, coalesce(facts_digest, '') AS facts, trial.boot, result.*
    FROM jobs
    JOIN trial ON trial.case_id = jobs.case_id
    JOIN result ON result.trial_id = trial.id AND result.job = jobs.position
    LEFT JOIN boot ON boot.id = trial.boot
), rates AS (
    SELECT job_id, machine, facts, direction, count(*) AS trials, min(boot) AS boot,
           median(CASE WHEN direction <> 'sync' THEN bytes * 1e9 / duration_ns END) AS bytes_per_s,
           stddev(ops * 1e9 / duration_ns) / avg(ops * 1e9 / duration_ns) AS spread,
           median(ops * 1e9 / duration_ns) AS iops,
           max(lat_max_ns) AS lat_max_ns, count(lat_p50_ns) AS with_percentiles,
           CAST(median(lat_p50_ns) AS INTEGER) AS stored_p50_ns,
           CAST(median(lat_p99_ns) AS INTEGER) AS stored_p99_ns,
           median(CASE WHEN direction <> 'sync' THEN cpu_ns_per_op END) AS cpu_ns_per_op
    FROM chosen GROUP BY job_id, machine, facts, direction
), latencies AS (
    SELECT job_id, machine, facts, chosen.direction,
           count(DISTINCT chosen.trial_id) AS with_histograms,
           histogram_percentile(low_ns, high_ns, count, 50) AS lat_p50_ns,
           histogram_percentile(low_ns, high_ns, count, 99) AS lat_p99_ns
    FROM chosen
    JOIN bucket ON bucket.trial_id = chosen.trial_id AND bucket.job = chosen.job
               AND bucket.direction = chosen.direction AND NOT bucket.is_service
    GROUP BY job_id, machine, facts, chosen.direction
)
SELECT run_case.run_id, machine, facts, job.name AS job,
       coalesce(job.variant, run_case.variant) AS variant,
       coalesce(job.levels, run_case.levels) AS levels, direction, trials,
       bytes_per_s, spread, iops,
       -- fio's plain JSON has percentiles and no histogram, so their median stands in.
       iif(with_histograms >= with_percentiles, lat_p50_ns, stored_p50_ns) AS lat_p50_ns,
       iif(with_histograms >= with_percentiles, lat_p99_ns, stored_p99_ns) AS lat_p99_ns,
       lat_max_ns, cpu_ns_per_op
FROM rates
LEFT JOIN latencies USING (job_id, machine, facts, direction)
JOIN job ON job.id = job_id
JOIN run_case ON run_case.id = job.case_id
ORDER BY run_case.run_id, run_case.position, job.position, direction = 'sync', direction, machine,
         boot;

-- name: summarise_phases
SELECT run_case.run_id, trial.machine, facts_digest AS facts, job.name AS job,
       coalesce(job.levels, run_case.levels) AS levels,
       median(CASE phase.name WHEN 'create' THEN duration_ns END) AS "create",
       median(CASE phase.name WHEN 'open' THEN duration_ns END) AS "open",
       median(CASE phase.name WHEN 'allocate' THEN duration_ns END) AS "allocate",
       median(CASE phase.name WHEN 'map' THEN duration_ns END) AS "map",
       median(CASE phase.name WHEN 'ramp' THEN duration_ns END) AS "ramp",
       median(CASE phase.name WHEN 'run' THEN duration_ns END) AS "run",
       median(CASE phase.name WHEN 'sync' THEN duration_ns END) AS "sync",
       median(CASE phase.name WHEN 'unmap' THEN duration_ns END) AS "unmap",
       median(CASE phase.name WHEN 'verify' THEN duration_ns END) AS "verify"
FROM run_case
JOIN trial ON trial.case_id = run_case.id
JOIN phase ON phase.trial_id = trial.id
JOIN job ON job.case_id = run_case.id AND job.position = phase.job
LEFT JOIN boot ON boot.id = trial.boot
WHERE run_case.run_id IN (SELECT value FROM json_each(?1))
GROUP BY run_case.run_id, job.name, coalesce(job.variant, run_case.id), trial.machine, facts_digest
ORDER BY run_case.run_id, min(job.id), trial.machine, min(trial.boot);

-- Each set of facts that gave results, of the machines that had several in one run.
-- name: list_changed_facts
WITH used AS (
    SELECT run_id, machine, facts_digest AS facts, min(id) AS id,
           count(*) OVER (PARTITION BY run_id, machine) AS sets
    FROM boot
    WHERE run_id IN (SELECT value FROM json_each(?1))
      AND EXISTS (SELECT 1 FROM trial WHERE trial.boot = boot.id AND status = 'ok')
    GROUP BY run_id, machine, facts_digest
)
SELECT run_id, machine, facts,
       (SELECT json_group_object(name || iif(target = '', '', ' of ' || target), value)
        FROM fact WHERE boot = used.id) AS params
FROM used WHERE sets > 1 ORDER BY run_id, machine, id;

-- name: list_warnings
SELECT text, min(machine) AS first_machine, max(machine) AS last_machine,
       count(DISTINCT machine) AS machines
FROM warning WHERE run_id IN (SELECT value FROM json_each(?1))
GROUP BY text ORDER BY min(id);

-- name: list_stalls
SELECT run_case.run_id, trial_id, machine, job.name AS job,
       coalesce(job.variant, run_case.variant) AS variant,
       coalesce(job.levels, run_case.levels) AS levels, round, start_ns, duration_ns, cause
FROM run_case
JOIN trial ON trial.case_id = run_case.id
JOIN stall ON stall.trial_id = trial.id
JOIN job ON job.case_id = run_case.id AND job.position = stall.job
WHERE run_case.run_id IN (SELECT value FROM json_each(?1))
  AND (?2 IS NULL OR +trial.id IN (SELECT value FROM json_each(?2)))
ORDER BY run_case.run_id, run_case.position, machine, round, job.name, start_ns;

-- name: count_runs_of_fio
SELECT count(*) FROM run WHERE id IN (SELECT value FROM json_each(?1)) AND tool = 'fio';

-- name: list_troubles
SELECT run_id, status, error, count(*) AS trials, count(DISTINCT machine) AS machines,
       min(machine) AS first_machine, max(machine) AS last_machine,
       CASE count(DISTINCT variant) WHEN 1 THEN min(variant) END AS variant
FROM trials
WHERE run_id IN (SELECT value FROM json_each(?1)) AND status <> 'ok'
  AND (?2 IS NULL OR +trial_id IN (SELECT value FROM json_each(?2)))
GROUP BY run_id, status, error
ORDER BY run_id, min(trial_id);

-- name: count_statuses
SELECT status, count(*) AS trials
FROM run_case JOIN trial ON trial.case_id = run_case.id
WHERE run_id IN (SELECT value FROM json_each(?1))
  AND (?2 IS NULL OR +trial.id IN (SELECT value FROM json_each(?2)))
GROUP BY status;

-- name: list_totals
SELECT run_id, job, variant, levels, direction, count(*) AS trials, max(machines) AS machines,
       median(CASE WHEN direction <> 'sync' THEN bytes_per_s END) AS bytes_per_s,
       stddev(iops) / avg(iops) AS spread, median(iops) AS iops, max(lat_max_ns) AS lat_max_ns
FROM (SELECT *, max(machines) OVER (PARTITION BY run_id, case_number) AS most_machines
      FROM totals WHERE run_id = json_extract(?1, '$[0]'))
JOIN (SELECT run_case.position + 1 AS case_number, job.position + 1 AS job_number,
             coalesce(job.levels, run_case.levels) AS levels
      FROM run_case JOIN job ON job.case_id = run_case.id WHERE run_id = json_extract(?1, '$[0]'))
    USING (case_number, job_number)
WHERE machines = most_machines
GROUP BY case_number, job_number, direction
ORDER BY case_number, job_number, direction = 'sync', direction;
