-- What a report shows besides the dataset. A set of runs or of trials is a JSON array.

-- name: report_runs
SELECT run_id, started_at, tool, version, plan, plan_text, command, labels, status, rounds, seed,
       schedule
FROM runs WHERE run_id IN (SELECT value FROM json_each(?1)) ORDER BY run_id;

-- Of the trials ?1, for the job ?2 and the direction ?3. The page knows these percentiles.
-- name: report_batch
SELECT (SELECT json_array(histogram_percentile(low_ns, high_ns, count, 50),
                          histogram_percentile(low_ns, high_ns, count, 75),
                          histogram_percentile(low_ns, high_ns, count, 90),
                          histogram_percentile(low_ns, high_ns, count, 99),
                          histogram_percentile(low_ns, high_ns, count, 99.9),
                          histogram_percentile(low_ns, high_ns, count, 99.99), max(high_ns))
        FROM histograms
        WHERE trial_id IN (SELECT value FROM json_each(?1)) AND job = ?2 AND direction = ?3
          AND kind = 'latency') AS points,
       (SELECT json_group_object(phase, time)
        FROM (SELECT phase, median(duration_ns) AS time FROM phases
              WHERE trial_id IN (SELECT value FROM json_each(?1)) AND job = ?2
              GROUP BY phase)) AS phases;

-- The trials of the runs ?1 (or only ?2), the most telling first: those that failed, then
-- those that stalled, then a round of every case on every machine, then the next round.
-- name: report_trials
SELECT trial_id, run_id, machine, variant, round, status,
       (SELECT total(duration_ns) FROM stall WHERE stall.trial_id = trials.trial_id) AS stalled
FROM trials
WHERE run_id IN (SELECT value FROM json_each(?1))
  AND (?2 IS NULL OR +trial_id IN (SELECT value FROM json_each(?2)))
  AND EXISTS (SELECT 1 FROM sample WHERE sample.trial_id = trials.trial_id)
ORDER BY status = 'ok', stalled DESC, round, run_id DESC, case_number, machine;

-- A point is the end of an interval, in seconds, and its rate. Intervals are joined to leave ?2.
-- name: report_samples
WITH numbered AS (
    SELECT *, (row_number() OVER in_order - 1) * ?2 / max(count(*) OVER whole, ?2) AS place
    FROM samples WHERE trial_id = ?1 AND direction <> 'sync'
    WINDOW whole AS (PARTITION BY job, direction), in_order AS (whole ORDER BY start_ns)
), joined AS (
    SELECT job, direction, min(start_ns) AS start_ns, max(start_ns + duration_ns) / 1e9 AS finish,
           total(bytes) * 1e9 / sum(duration_ns) AS rate
    FROM numbered GROUP BY job, direction, place ORDER BY job, direction, place
)
SELECT job, direction, min(start_ns) / 1e9 AS start,
       json_group_array(json_array(round(finish, 4), rate)) AS points
FROM joined GROUP BY job, direction;

-- Likewise: the highest of each level, and the mean of the rate.
-- name: report_counters
WITH numbered AS (
    SELECT *, (row_number() OVER in_order - 1) * ?2 / max(count(*) OVER whole, ?2) AS place
    FROM counter_samples
    WHERE trial_id = ?1 AND name IN ('dirty_bytes', 'writeback_bytes', 'written_back_bytes')
    WINDOW whole AS (PARTITION BY name), in_order AS (whole ORDER BY start_ns)
), joined AS (
    SELECT name, min(start_ns) AS start_ns, max(start_ns + duration_ns) / 1e9 AS finish,
           iif(name = 'written_back_bytes', total(value) * 1e9 / sum(duration_ns), max(value)) AS value
    FROM numbered GROUP BY name, place ORDER BY name, place
)
SELECT name, min(start_ns) / 1e9 AS start,
       json_group_array(json_array(round(finish, 4), value)) AS points
FROM joined GROUP BY name;

-- name: report_stalls
SELECT start_ns, duration_ns FROM stall WHERE trial_id = ? ORDER BY start_ns;
