-- ?1 is a JSON array of run numbers.

-- The order is the plan's, so that the first level met is the baseline.
-- name: list_observations
SELECT results.*, run_case.levels, job.options,
       (SELECT json_group_object(name, duration_ns) FROM phase
        WHERE phase.trial_id = trial.id AND phase.job = job.position) AS phases
FROM results
JOIN trial ON trial.id = results.trial_id
JOIN run_case ON run_case.id = trial.case_id
JOIN job ON job.case_id = run_case.id AND job.name = results.job
WHERE results.run_id IN (SELECT value FROM json_each(?1))
ORDER BY results.run_id, results.case_number, job.position, results.direction = 'sync',
         results.direction, results.trial_id;

-- name: list_facts
SELECT run_id, machine, target, name, value FROM facts
WHERE run_id IN (SELECT value FROM json_each(?1));
