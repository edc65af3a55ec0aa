-- Each statement follows a line "-- name: NAME", by which the program asks for it.

-- name: begin
BEGIN IMMEDIATE;

-- name: begin_reading
BEGIN DEFERRED;

-- name: commit
COMMIT;

-- name: rollback
ROLLBACK;

-- name: enforce_foreign_keys
PRAGMA foreign_keys = ON;

-- The journal stays the default rollback journal: WAL fails on NFS, where lab homes often are.
-- name: sync_fully
PRAGMA synchronous = FULL;

-- name: never_sync
PRAGMA synchronous = OFF;

-- name: journal_in_memory
PRAGMA journal_mode = MEMORY;

-- name: forbid_writing
PRAGMA query_only = ON;

-- name: identify
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) AS objects
FROM pragma_application_id, pragma_user_version;

-- The file then shrinks at each commit that frees pages. An older one needs `vacuum` as well.
-- name: shrink_always
PRAGMA auto_vacuum = FULL;

-- name: shrinks_always
PRAGMA auto_vacuum;

-- name: vacuum
VACUUM;
