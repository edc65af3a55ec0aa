-- Where the time of the trial ?1 went.

-- name: list_stack_times
SELECT job, state, stack, frames, duration_ns, stalled_ns
FROM stack_time JOIN stack ON stack.id = stack_time.stack
WHERE trial_id = ? AND state BETWEEN 0 AND 2 ORDER BY job;

-- name: list_budgets
SELECT job, user_ns AS user, kernel_ns AS kernel, runnable_ns AS runnable, blocked_ns AS blocked,
       paused_ns AS paused, stack_samples, lost_samples,
       sum(bytes) AS bytes, sum(is_main(direction)) AS kinds,
       sum(ops) FILTER (WHERE is_main(direction)) AS data_ops,
       sum(ops) FILTER (WHERE NOT is_main(direction)) AS other_ops
FROM budget JOIN result USING (trial_id, job) WHERE trial_id = ? GROUP BY job ORDER BY job;

-- name: list_stalled_times
SELECT job, state, stack, frames, duration_ns, stalled_ns
FROM stack_time JOIN stack ON stack.id = stack_time.stack
WHERE trial_id = ?1 AND state BETWEEN 0 AND 2
UNION ALL
SELECT job, CASE state WHEN 'running' THEN 0 WHEN 'runnable' THEN 1 ELSE 2 END,
       coalesce(stack, -1), coalesce(frames, '[other]'), duration_ns, duration_ns
FROM stall JOIN stall_state USING (trial_id, job, start_ns)
LEFT JOIN stack ON stack.id = stall_state.stack
WHERE trial_id = ?1
  AND NOT EXISTS (SELECT 1 FROM stack_time WHERE trial_id = ?1 AND stack_time.job = stall.job)
ORDER BY job;
