-- Results that cannot be what they seem: for each machine, job and doubt, how many trials raise it.
-- ?1 is a JSON array of runs, and ?2 of the only trials to look at, or NULL.
-- name: list_doubts
WITH jobs AS MATERIALIZED (
    SELECT job.case_id, job.position, job.name,
           json_extract(params, '$.direct') = 1
               AND json_extract(params, '$.ioengine') NOT IN ('mmap', 'null') AS is_direct,
           json_extract(params, '$.direct') = 0 AND json_extract(params, '$.invalidate') = 1
               AND json_extract(params, '$.ioengine') <> 'null'
               AND json_extract(params, '$.map_backing') = 'file'
               AND json_extract(params, '$.map_flags') = 'none' AS starts_cold,
           json_extract(params, '$.ioengine') <> 'mmap'
               AND (json_extract(params, '$.time_based') OR json_extract(params, '$.loops') > 1
                    OR json_extract(params, '$.io_size') IS NOT NULL) AS rewrites,
           json_extract(params, '$.sqthread_poll') = 1
               OR json_extract(params, '$.iodepth_batch_complete_min') IS 0 AS polls,
           json_extract(params, '$.numjobs') AS threads
    FROM run_case JOIN job ON job.case_id = run_case.id
    WHERE run_id IN (SELECT value FROM json_each(?1))
), measured AS MATERIALIZED (
    SELECT trial.id AS trial_id, trial.machine, jobs.name AS job, is_direct, polls, filesystem, total(bytes) AS bytes,
           starts_cold, total(CASE direction WHEN 'read' THEN bytes END) AS read_bytes,
           (SELECT value FROM counters
            WHERE trial_id = trial.id AND name = 'device_read_bytes') AS device_read_bytes,
           rewrites, total(CASE direction WHEN 'write' THEN bytes END) AS write_bytes,
           (SELECT value FROM counters
            WHERE trial_id = trial.id AND name = 'device_write_bytes') AS device_write_bytes,
           max(duration_ns) AS duration_ns,
           max(cpu_ns_per_op) * total(CASE WHEN direction <> 'sync' THEN ops END) / threads AS cpu_ns,
           (SELECT sum(value) FROM counters WHERE trial_id = trial.id
            AND name IN ('device_read_bytes', 'device_write_bytes')) AS device_bytes,
           (SELECT value FROM counters
            WHERE trial_id = trial.id AND name = 'cpu_pressure_ns') AS cpu_pressure_ns,
           (SELECT value FROM counters WHERE trial_id = trial.id AND name = 'steal_ns') AS steal_ns,
           max(lat_p50_ns > 10 * service_p50_ns AND lat_p50_ns > duration_ns / 20) AS is_behind
    FROM jobs
    JOIN trial ON trial.case_id = jobs.case_id
    JOIN result ON result.trial_id = trial.id AND result.job = jobs.position
    WHERE ?2 IS NULL OR +trial.id IN (SELECT value FROM json_each(?2))
    GROUP BY trial.id, jobs.position
), kinds (position, doubt) AS (
    VALUES (1, 'no_device'), (2, 'cpu_bound'), (3, 'cpu_shortage'), (4, 'steal'), (5, 'behind'),
           (6, 'cached'), (7, 'absorbed')
), judged AS MATERIALIZED (
    -- The kernel counts time in ticks, so a short trial cannot be judged by it.
    SELECT trial_id, machine, job, doubt, position, CASE doubt
        WHEN 'no_device' THEN
            is_direct AND (filesystem IN ('tmpfs', 'ramfs') OR device_bytes < bytes / 2)
        WHEN 'cached' THEN starts_cold AND device_read_bytes < read_bytes / 2
        WHEN 'absorbed' THEN starts_cold AND rewrites AND device_write_bytes < write_bytes / 2
        WHEN 'cpu_bound' THEN
            is_direct AND NOT polls AND duration_ns >= 1e8 AND cpu_ns > 0.95 * duration_ns
        WHEN 'cpu_shortage' THEN duration_ns >= 1e8 AND cpu_pressure_ns > 0.3 * duration_ns
        WHEN 'steal' THEN duration_ns >= 2e8 AND steal_ns > 0.1 * duration_ns
        ELSE is_behind END AS doubted
    FROM measured, kinds
), shares AS (
    SELECT *, avg(doubted IS 1) OVER (PARTITION BY machine, job, doubt) AS share FROM judged
)
SELECT doubt, min(machine) AS machine, count(DISTINCT machine) AS machines, min(job) AS job,
       count(DISTINCT job) AS job_count,
       count(DISTINCT CASE WHEN doubted THEN trial_id END) AS doubted,
       count(DISTINCT trial_id) AS trials
FROM shares
WHERE share * 8 >= 1
GROUP BY doubt
ORDER BY position;
