-- Copying a run between databases. copy_out_X yields the rows that hang from row ?1 of the source,
-- and copy_in_X takes the copy of that parent as ?1. A row that is a parent itself has its own id
-- first, and its other columns become ?2 onwards. The others come as the table `incoming`.

-- name: copy_out_run
SELECT id, uuid, tool, version, started_at, finished_at, replace(status, 'running', 'interrupted'), plan, plan_text,
    command, seed, rounds, schedule, labels, lab, setting, attempts, inquiry
FROM run WHERE id = ?;
-- name: copy_in_run
INSERT INTO run (uuid, tool, version, started_at, finished_at, status, plan, plan_text,
    command, seed, rounds, schedule, labels, lab, setting, attempts, inquiry)
VALUES (?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: copy_out_counter_name
SELECT name FROM counter_name WHERE ?1;
-- name: copy_in_counter_name
INSERT OR IGNORE INTO counter_name (name) SELECT c0 FROM incoming WHERE ?1;

-- name: copy_out_source
SELECT digest FROM source WHERE run_id = ?;
-- name: copy_in_source
INSERT OR IGNORE INTO source (run_id, digest)
SELECT ?1, c0 FROM incoming;

-- name: copy_out_warning
SELECT machine, text FROM warning WHERE run_id = ? ORDER BY id;
-- name: copy_in_warning
INSERT INTO warning (run_id, machine, text)
SELECT ?1, c0, c1 FROM incoming;

-- name: copy_out_boot
SELECT id, machine, boot_id, arch, os, kernel, cpu, facts_digest
FROM boot WHERE run_id = ? ORDER BY id;
-- name: copy_in_boot
INSERT INTO boot (run_id, machine, boot_id, arch, os, kernel, cpu, facts_digest)
VALUES (?, ?, ?, ?, ?, ?, ?, ?);

-- name: copy_out_fact
SELECT target, name, value FROM fact WHERE boot = ?;
-- name: copy_in_fact
INSERT INTO fact (boot, target, name, value)
SELECT ?1, c0, c1, c2 FROM incoming;

-- name: copy_out_run_case
SELECT id, position, chain, variant, levels, case_key FROM run_case WHERE run_id = ? ORDER BY id;
-- name: copy_in_run_case
INSERT INTO run_case (run_id, position, chain, variant, levels, case_key)
VALUES (?, ?, ?, ?, ?, ?);

-- name: copy_out_job
SELECT position, name, file_stem, options, params, variant, levels FROM job WHERE case_id = ?;
-- name: copy_in_job
INSERT INTO job (case_id, position, name, file_stem, options, params, variant, levels)
SELECT ?1, c0, c1, c2, c3, c4, c5, c6 FROM incoming;

-- name: copy_out_trial
SELECT trial.id, trial.machine, boot_id, facts_digest, round, attempt, status, error, started_at,
       start_error_ns
FROM trial LEFT JOIN boot ON boot.id = trial.boot WHERE case_id = ? ORDER BY trial.id;
-- name: copy_in_trial
INSERT INTO trial (case_id, machine, boot, round, attempt, status, error, started_at, start_error_ns)
VALUES (?1, ?2, (SELECT boot.id FROM run_case JOIN boot USING (run_id)
                 WHERE run_case.id = ?1 AND machine = ?2 AND boot_id IS ?3 AND facts_digest IS ?4),
        ?, ?, ?, ?, ?, ?);

-- name: copy_out_result
SELECT job, direction, target, filesystem, ops, bytes, duration_ns,
    lat_mean_ns, lat_p50_ns, lat_p99_ns, lat_p999_ns, lat_max_ns, service_p50_ns, service_p99_ns,
    cpu_ns_per_op, stall_count, stall_ns, iops, bytes_per_s, captures
FROM result WHERE trial_id = ?;
-- name: copy_in_result
INSERT INTO result (trial_id, job, direction, target, filesystem, ops, bytes, duration_ns,
    lat_mean_ns, lat_p50_ns, lat_p99_ns, lat_p999_ns, lat_max_ns, service_p50_ns, service_p99_ns,
    cpu_ns_per_op, stall_count, stall_ns, iops, bytes_per_s, captures)
SELECT ?1, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19
FROM incoming;

-- name: copy_out_phase
SELECT job, position, name, duration_ns FROM phase WHERE trial_id = ?;
-- name: copy_in_phase
INSERT INTO phase (trial_id, job, position, name, duration_ns)
SELECT ?1, c0, c1, c2, c3 FROM incoming;

-- name: copy_out_sample
SELECT job, direction, start_ns, duration_ns, ops, bytes FROM sample WHERE trial_id = ?;
-- name: copy_in_sample
INSERT INTO sample (trial_id, job, direction, start_ns, duration_ns, ops, bytes)
SELECT ?1, c0, c1, c2, c3, c4, c5 FROM incoming;

-- name: copy_out_stall
SELECT job, start_ns, duration_ns, cause FROM stall WHERE trial_id = ?;
-- name: copy_in_stall
INSERT INTO stall (trial_id, job, start_ns, duration_ns, cause)
SELECT ?1, c0, c1, c2, c3 FROM incoming;

-- name: copy_out_kernel_log
SELECT text FROM kernel_log WHERE trial_id = ?;
-- name: copy_in_kernel_log
INSERT INTO kernel_log (trial_id, text) SELECT ?1, c0 FROM incoming;

-- name: copy_out_budget
SELECT job, user_ns, kernel_ns, runnable_ns, blocked_ns, paused_ns, stack_samples, lost_samples,
    cpu_samples
FROM budget WHERE trial_id = ?;
-- name: copy_in_budget
INSERT INTO budget (trial_id, job, user_ns, kernel_ns, runnable_ns, blocked_ns, paused_ns,
    stack_samples, lost_samples, cpu_samples)
SELECT ?1, c0, c1, c2, c3, c4, c5, c6, c7, c8 FROM incoming;

-- name: copy_out_stack
SELECT frames FROM stack WHERE id IN (
    SELECT stack FROM stack_time WHERE trial_id = ?1
    UNION SELECT stack FROM stall_state WHERE trial_id = ?1);
-- name: copy_in_stack
INSERT OR IGNORE INTO stack (frames) SELECT c0 FROM incoming WHERE ?1;

-- name: copy_out_stack_time
SELECT job, state, frames, duration_ns, stalled_ns
FROM stack_time JOIN stack ON stack.id = stack_time.stack WHERE trial_id = ?;
-- name: copy_in_stack_time
INSERT INTO stack_time (trial_id, job, state, stack, duration_ns, stalled_ns)
SELECT ?1, c0, c1, id, c3, c4 FROM incoming CROSS JOIN stack ON frames = c2;

-- name: copy_out_stall_state
SELECT job, start_ns, state, frames
FROM stall_state LEFT JOIN stack ON stack.id = stall_state.stack WHERE trial_id = ?;
-- name: copy_in_stall_state
INSERT INTO stall_state (trial_id, job, start_ns, state, stack)
SELECT ?1, c0, c1, c2, (SELECT id FROM stack WHERE frames = c3) FROM incoming;

-- name: copy_out_histogram
SELECT job, direction, is_service, low_ns, width_ns, counts FROM histogram WHERE trial_id = ?;
-- name: copy_in_histogram
INSERT INTO histogram (trial_id, job, direction, is_service, low_ns, width_ns, counts)
SELECT ?1, c0, c1, c2, c3, c4, c5 FROM incoming;

-- name: copy_out_counter
SELECT counter_name.name, value, place
FROM counter JOIN counter_name ON counter_name.id = counter.name WHERE trial_id = ?;
-- name: copy_in_counter
INSERT INTO counter (trial_id, name, value, place)
SELECT ?1, id, c1, c2 FROM incoming CROSS JOIN counter_name ON name = c0;

-- name: copy_out_counter_interval
SELECT start_ns, duration_ns, readings FROM counter_interval WHERE trial_id = ?;
-- name: copy_in_counter_interval
INSERT INTO counter_interval (trial_id, start_ns, duration_ns, readings)
SELECT ?1, c0, c1, c2 FROM incoming;

-- name: list_copyable
SELECT id, uuid, lab, (SELECT count(DISTINCT machine) FROM trials WHERE run_id = run.id) AS machines,
       (SELECT count(*) FROM trials WHERE run_id = run.id AND status = 'ok') AS ok
FROM run ORDER BY id;

-- name: count_ok
SELECT count(*) FROM trials WHERE run_id = ? AND status = 'ok';

-- name: find_run_by_uuid
SELECT id FROM run WHERE uuid = ?;

-- A machine of run ?1 loses the ending ?2 if it has that, and gains ?3; or is called ?4 instead.
-- name: rename_trial_machines
UPDATE trial SET machine = coalesce(?4, iif(substr(machine, -length(?2)) = ?2,
    substr(machine, 1, length(machine) - length(?2)), machine) || ?3)
WHERE case_id IN (SELECT id FROM run_case WHERE run_id = ?1);

-- name: rename_boot_machines
UPDATE boot SET machine = coalesce(?4, iif(substr(machine, -length(?2)) = ?2,
    substr(machine, 1, length(machine) - length(?2)), machine) || ?3)
WHERE run_id = ?1;

-- name: rename_warning_machines
UPDATE OR REPLACE warning SET machine = coalesce(?4, iif(substr(machine, -length(?2)) = ?2,
    substr(machine, 1, length(machine) - length(?2)), machine) || ?3)
WHERE run_id = ?1 AND machine <> '';

-- Where it ran is forgotten, so that a rerun can never act on another lab's names and paths.
-- name: settle_imported_run
UPDATE run SET setting = iif(lab = ?2 AND NOT ?3, setting, NULL), lab = iif(?3, ?2, lab),
               labels = json_patch(labels, ?4)
WHERE id = ?1;

-- Whether ?1 runs are all that the file has ever held: its pages may keep traces of others.
-- name: is_whole_database
SELECT ?1 = seq AND (SELECT journal_mode <> 'wal' FROM pragma_journal_mode)
FROM sqlite_sequence WHERE name = 'run';

-- name: interrupt_copies
UPDATE run SET status = 'interrupted' WHERE status = 'running';

-- name: mark_export
INSERT INTO export DEFAULT VALUES;

-- name: is_export
SELECT count(*) FROM export;

-- name: is_sound
SELECT quick_check = 'ok' FROM pragma_quick_check(1);
