-- name: insert_run
INSERT INTO run (uuid, tool, version, started_at, status, plan, plan_text, command, seed, rounds,
                 schedule, labels, lab, setting, inquiry)
VALUES (?, 'iolab', ?, strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), 'running', ?, ?, ?, ?, ?, ?, ?, ?,
        ?, ?);

-- name: finish_run
UPDATE run SET status = ?2, finished_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), inquiry = ?3
WHERE id = ?1;

-- name: lengthen_run
UPDATE run SET rounds = ?2, inquiry = ?3 WHERE id = ?1;

-- name: insert_case
INSERT INTO run_case (run_id, position, chain, variant, levels, case_key) VALUES (?, ?, ?, ?, ?, ?);

-- name: insert_job
INSERT INTO job (case_id, position, name, file_stem, options, params, variant, levels)
VALUES (?, ?, ?, ?, ?, ?, ?, ?);

-- name: insert_warning
INSERT OR IGNORE INTO warning (run_id, machine, text) VALUES (?, coalesce(?, ''), ?);

-- name: insert_trial
INSERT INTO trial (case_id, machine, round)
SELECT id, ?3, ?4 FROM run_case WHERE run_id = ?1 AND position = ?2;

-- name: find_boot
SELECT id FROM boot WHERE run_id = ? AND machine = ? AND boot_id IS ? AND facts_digest = ?;

-- name: insert_boot
INSERT INTO boot (run_id, machine, boot_id, facts_digest) VALUES (?, ?, ?, ?);

-- name: insert_fact
INSERT OR REPLACE INTO fact (boot, target, name, value) VALUES (?, coalesce(?, ''), ?, ?);

-- name: delete_fact
DELETE FROM fact WHERE boot = ? AND target = coalesce(?, '') AND name = ?;

-- To boot ?1, from the one of its machine and run that has the digest ?2.
-- name: copy_facts
INSERT INTO fact (boot, target, name, value)
SELECT own.id, target, name, value
FROM boot AS own JOIN boot AS base USING (run_id, machine, boot_id) JOIN fact ON fact.boot = base.id
WHERE own.id = ?1 AND base.facts_digest = ?2;

-- name: summarise_boot
UPDATE boot SET (arch, os, kernel, cpu) = (
    SELECT max(CASE name WHEN 'arch' THEN value END), max(CASE name WHEN 'os' THEN value END),
           max(CASE name WHEN 'kernel' THEN value END), max(CASE name WHEN 'cpu' THEN value END)
    FROM fact WHERE fact.boot = ?1 AND target = '')
WHERE id = ?1;

-- The other statuses are final, so the first result stored for a trial wins.
-- name: find_open_trial
SELECT trial.id
FROM trial JOIN run_case ON run_case.id = trial.case_id
WHERE run_case.run_id = ? AND run_case.position = ? AND trial.machine = ? AND trial.round = ?
  AND trial.status IN ('pending', 'lost', 'cancelled');

-- name: settle_trial
UPDATE trial SET
    status = ?2,
    error = ?3,
    boot = (SELECT max(id) FROM boot WHERE run_id = ?4 AND machine = trial.machine
            AND boot_id = ?5 AND facts_digest = coalesce(?8, facts_digest)),
    attempt = coalesce(?9, attempt),
    started_at = strftime('%Y-%m-%dT%H:%M:%fZ', ?6 / 1e9, 'unixepoch'),
    start_error_ns = ?7
WHERE id = ?1;

-- name: settle_rest
UPDATE trial SET status = ?3, error = ?4
WHERE case_id IN (SELECT id FROM run_case WHERE run_id = ?1) AND machine = ?2 AND status = 'pending';

-- name: insert_result
INSERT INTO result (trial_id, job, direction, target, filesystem, ops, bytes, duration_ns,
                    lat_mean_ns, lat_p50_ns, lat_p99_ns, lat_p999_ns, lat_max_ns, service_p50_ns,
                    service_p99_ns, cpu_ns_per_op, stall_count, stall_ns, captures)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: insert_program_result
INSERT INTO result (trial_id, job, direction, target, filesystem, ops, bytes, duration_ns,
                    cpu_ns_per_op, captures)
VALUES (?, ?, 'exec', ?, ?, ?, 0, ?, ?, ?);

-- name: insert_kernel_log
INSERT OR REPLACE INTO kernel_log (trial_id, text) VALUES (?, ?);

-- name: insert_stretch
INSERT INTO histogram (trial_id, job, direction, is_service, low_ns, width_ns, counts)
VALUES (?, ?, ?, ?, ?, ?, ?);

-- name: insert_phase
INSERT INTO phase (trial_id, job, position, name, duration_ns) VALUES (?, ?, ?, ?, ?);

-- An agent's repeats are dropped, so that it cannot make the commit of others' results fail.

-- name: insert_sample
INSERT OR IGNORE INTO sample (trial_id, job, direction, start_ns, duration_ns, ops, bytes)
VALUES (?, ?, ?, ?, ?, ?, ?);

-- name: insert_stall
INSERT OR IGNORE INTO stall (trial_id, job, start_ns, duration_ns, cause)
VALUES (?, ?, ?, ?, coalesce(?, 'unknown'));

-- name: insert_stall_state
INSERT OR IGNORE INTO stall_state (trial_id, job, start_ns, state, stack)
VALUES (?, ?, ?, ?, (SELECT id FROM stack WHERE frames = ?));

-- name: insert_budget
INSERT INTO budget (trial_id, job, user_ns, kernel_ns, runnable_ns, blocked_ns, paused_ns,
                    stack_samples, lost_samples, cpu_samples)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: insert_stack
INSERT OR IGNORE INTO stack (frames) VALUES (?);

-- name: insert_stack_time
INSERT OR IGNORE INTO stack_time (trial_id, job, state, stack, duration_ns, stalled_ns)
SELECT ?1, ?2, ?3, id, ?5, ?6 FROM stack WHERE frames = ?4;

-- name: insert_counter_name
INSERT INTO counter_name (name) VALUES (?);

-- name: find_counter_name
SELECT id FROM counter_name WHERE name = ?;

-- name: insert_counter
INSERT OR IGNORE INTO counter (trial_id, name, value, place) VALUES (?, ?, ?, ?);

-- name: insert_counter_interval
INSERT OR IGNORE INTO counter_interval (trial_id, start_ns, duration_ns, readings)
VALUES (?, ?, ?, ?);

-- name: reopen_trials
UPDATE trial SET status = 'pending', error = NULL
WHERE case_id IN (SELECT id FROM run_case WHERE run_id = ?) AND status IN ('lost', 'cancelled');

-- name: reopen_run
UPDATE run SET status = 'running', finished_at = NULL, attempts = attempts + 1 WHERE id = ?
RETURNING attempts;

-- name: list_running
SELECT id FROM run WHERE status = 'running';

-- name: mark_interrupted
UPDATE run SET status = 'interrupted' WHERE id IN (SELECT value FROM json_each(?));

-- A label whose value is null is removed.
-- name: label_runs
UPDATE run SET labels = json_patch(labels, ?2)
WHERE id IN (SELECT value FROM json_each(?1)) AND json(labels) <> json_patch(labels, ?2);

-- name: delete_run
DELETE FROM run WHERE id = ?;

-- name: delete_unused_stacks
DELETE FROM stack WHERE id NOT IN (
    SELECT stack FROM stack_time UNION SELECT stack FROM stall_state WHERE stack IS NOT NULL);
