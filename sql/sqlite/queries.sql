-- name: has records
SELECT count(*) FROM sqlite_schema WHERE name = '_loader_version';

-- name: next run
SELECT max(coalesce(max(run), 0) + 1, $1) FROM _loader_runs;

-- name: table
SELECT name, type, wr FROM pragma_table_list WHERE schema = 'main' AND name = $1 COLLATE NOCASE;

-- name: columns
SELECT name, type, "notnull", dflt_value, pk, hidden FROM pragma_table_xinfo($1) ORDER BY cid;

-- name: columns beside fts5
SELECT c.name FROM sqlite_schema t, pragma_table_info(t.name) c
WHERE t.type = 'table' AND t.rootpage > 0 AND t.name = $1 COLLATE NOCASE
  AND EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'table' AND rootpage = 0 AND sql LIKE '%fts5%');

-- name: keys
SELECT l.name, i.cid, l.origin = 'pk', i.coll,
    iif(i.cid < 0, (SELECT sql FROM sqlite_schema s WHERE s.type = 'index' AND s.name = l.name), NULL)
FROM pragma_index_list($1) l, pragma_index_xinfo(l.name) i
WHERE l."unique" AND NOT l.partial AND i."key"
ORDER BY l.origin <> 'pk', l.seq DESC, i.seqno;

-- name: first rows
-- A row, if the first of $1 equal parts of a table's range of rowids has over $2. The gaps are for the table and its rowid.
SELECT 1 FROM %[1]s WHERE %[2]s <= (SELECT min(%[2]s) FROM %[1]s) / $1 * ($1 - 1) + (SELECT max(%[2]s) FROM %[1]s) / $1 + $1
LIMIT 1 OFFSET $2;

-- name: written unique indexes
SELECT s.sql FROM pragma_index_list($1) l JOIN sqlite_schema s ON s.type = 'index' AND s.name = l.name
WHERE l."unique" AND s.sql IS NOT NULL;

-- name: computed indexes
SELECT DISTINCT l.name
FROM pragma_index_list($1) l, pragma_index_info(l.name) i
WHERE l.partial OR i.cid < 0 OR i.cid IN (SELECT cid FROM pragma_table_xinfo($1) WHERE hidden);

-- name: foreign keys
-- A foreign key that names no columns means the primary key.
SELECT t.name, f.id, f."table", f."from",
    coalesce(f."to", (SELECT p.name FROM pragma_table_info(f."table") p WHERE p.pk = f.seq + 1)),
    f.on_delete, f.on_update
FROM sqlite_schema t, pragma_foreign_key_list(t.name) f
WHERE t.type = 'table' AND t.sql LIKE '%REFERENCES%' AND (f."table" = $1 COLLATE NOCASE OR t.name = $1 COLLATE NOCASE)
ORDER BY t.name, f.id, f.seq;

-- name: reactions
SELECT type = 'trigger', tbl_name = $1 COLLATE NOCASE, sql FROM sqlite_schema
WHERE type IN ('table', 'trigger')
  AND (sql LIKE '%FAIL%' OR tbl_name = $1 COLLATE NOCASE AND (type = 'trigger' OR sql LIKE '%CONFLICT%'));

-- name: definition
-- A trigger can have the name of a table or an index.
SELECT sql, rootpage FROM sqlite_schema WHERE name = $1 AND type <> 'trigger';

-- name: set definition
UPDATE sqlite_schema SET sql = $1 WHERE name = $2 AND type = 'table';

-- name: name taken
SELECT 1 FROM sqlite_schema WHERE name = $1 COLLATE NOCASE;

-- name: has view
SELECT count(*) FROM sqlite_schema WHERE type = 'view' AND name = $1 COLLATE NOCASE;

-- name: relations
SELECT name, type = 'view', schema, name FROM pragma_table_list
WHERE schema = 'main' AND type IN ('table', 'view') AND substr(name, 1, 7) <> 'sqlite_' AND substr(name, 1, 8) <> '_loader_'
  AND ($1 = '' OR name = $1)
ORDER BY name;

-- name: blocks that hold
SELECT position, changes, data FROM _loader_undo
WHERE run = $1 AND position > $2 AND position <= $3 AND instr(keys, $4) ORDER BY position;

-- name: changes that hold
SELECT position, op, line, old_image, new_image FROM _loader_changes
WHERE run = $1 AND (instr(new_image, $2) OR instr(old_image, $2)) ORDER BY position;

-- name: view of windows
SELECT strftime('%Y-%m-%dT%H:%M:%SZ', starts, 'unixepoch') AS window_start, strftime('%Y-%m-%dT%H:%M:%SZ', ends, 'unixepoch') AS window_end,
    events, estimate AS distinct_count, late, saturated
FROM _loader_windows;
