-- name: mark
-- A plain table's identity, the oldest open transaction, and the oldest but for this one.
-- The identity changes with the table's file, and with the catalog's rows for its type and its columns.
SELECT md5(concat_ws(' ', c.oid, pg_relation_filenode(c.oid), (SELECT xmin FROM pg_type WHERE oid = c.reltype),
        (SELECT string_agg(attnum || ':' || xmin, ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0))),
    pg_snapshot_xmin(s)::text::bigint,
    least(pg_snapshot_xmax(s)::text::bigint, (SELECT min(id::text::bigint) FROM pg_snapshot_xip(s) id))
FROM pg_class c, pg_current_snapshot() s WHERE c.oid = $1::text::regclass AND c.relkind = 'r';

-- name: next id
SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint;

-- name: end an id
SAVEPOINT id; INSERT INTO _loader_digests VALUES (gen_random_uuid(), 0, 0, ''); ROLLBACK TO id; RELEASE id;
