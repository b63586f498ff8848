-- name: indexes
-- The values of a storedIndex. The primary key of a table without rowids is the table itself, and is left out.
SELECT l.name, s.sql, l."unique", l.origin = 'pk',
    (SELECT json_group_array(cid) FROM pragma_index_info(l.name)),
    l.partial OR EXISTS (
        SELECT 1 FROM pragma_index_info(l.name) i
        WHERE i.cid < 0 OR i.cid IN (SELECT cid FROM pragma_table_xinfo($1) WHERE hidden))
FROM pragma_index_list($1) l JOIN sqlite_schema s ON s.type = 'index' AND s.name = l.name
ORDER BY s.rowid;

-- name: count indexes
SELECT count(*) FROM pragma_index_list($1);

-- name: set statement
-- A trigger can have the name of a table or an index.
UPDATE sqlite_schema SET sql = $1 WHERE name = $2 AND type <> 'trigger';

-- name: make index
UPDATE sqlite_schema SET type = 'index', tbl_name = $1, sql = $2 WHERE name = $3 AND type = 'table';

-- name: touch pages
-- Reads the schema, and rows ever nearer to the end of a table. The two gaps are for the table and its rowid.
WITH RECURSIVE ends (low, high) AS (SELECT (SELECT min(%[2]s) FROM main.%[1]s), (SELECT max(%[2]s) FROM main.%[1]s)),
back (distance) AS (SELECT 1.0 * high - low FROM ends UNION ALL SELECT 0.75 * distance FROM back LIMIT 40)
SELECT (SELECT max(length(name)) FROM sqlite_schema),
    count((SELECT 1 FROM main.%[1]s t WHERE t.%[2]s >= ends.high - back.distance LIMIT 1))
FROM ends, back;
