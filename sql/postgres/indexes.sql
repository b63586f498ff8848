-- name: indexes
-- The values of a storedIndex, in the order in which the indexes were made.
SELECT x.relname,
    (SELECT json_agg(a.attname ORDER BY k.place) FROM generate_series(0, i.indnatts - 1) k (place)
     JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = i.indkey[k.place]),
    i.indnkeyatts,
    i.indexprs IS NOT NULL OR i.indpred IS NOT NULL OR EXISTS (
        SELECT FROM pg_attribute WHERE attrelid = t.oid AND attnum = ANY (i.indkey) AND attgenerated <> ''),
    i.indisunique OR i.indisexclusion,
    i.indisprimary,
    i.indisreplident OR i.indisprimary AND t.relreplident = 'd',
    -- Whether changes may be decoded for a subscriber, which is told the replica identity with each.
    current_setting('wal_level') = 'logical' OR EXISTS (SELECT FROM pg_publication),
    CASE
        WHEN x.relkind = 'I' OR x.relispartition THEN 'it is partitioned'
        WHEN NOT i.indisvalid THEN 'it is not valid'
        WHEN i.indisexclusion THEN 'it decides which rows are rejected'
        WHEN NOT pg_has_role(t.relowner, 'USAGE') THEN 'the role does not own the table'
        WHEN NOT has_schema_privilege(t.relnamespace, 'CREATE') THEN 'the role may not create in its schema'
        WHEN NOT has_tablespace_privilege(s.oid, 'CREATE') THEN 'the role may not create in its tablespace'
        WHEN EXISTS (SELECT FROM pg_constraint WHERE conindid = x.oid AND contype = 'f') THEN 'a foreign key needs it'
        WHEN EXISTS (
            SELECT FROM pg_depend
            WHERE refclassid = 'pg_class'::regclass AND refobjid = x.oid
               OR refclassid = 'pg_constraint'::regclass AND refobjid = c.oid AND deptype <> 'i'
               OR classid = 'pg_class'::regclass AND objid = x.oid AND deptype IN ('e', 'x'))
            THEN 'a view, function or extension depends on it'
        ELSE '' END,
    CASE WHEN c.oid IS NULL THEN format('DROP INDEX %s', x.oid::regclass)
        ELSE format('ALTER TABLE ONLY %s DROP CONSTRAINT %I', t.oid::regclass, c.conname) END,
    concat_ws('; ',
        format('SET LOCAL default_tablespace = %L', coalesce(s.spcname, '')),
        pg_get_indexdef(x.oid),
        CASE WHEN c.oid IS NOT NULL THEN format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s USING INDEX %I %s %s',
            t.oid::regclass, c.conname, CASE c.contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, x.relname,
            CASE WHEN c.condeferrable THEN 'DEFERRABLE' END, CASE WHEN c.condeferred THEN 'INITIALLY DEFERRED' END) END,
        format('COMMENT ON INDEX %s IS ', x.oid::regclass) || quote_literal(obj_description(x.oid, 'pg_class')),
        format('COMMENT ON CONSTRAINT %I ON %s IS ', coalesce(c.conname, ''), t.oid::regclass)
            || quote_literal(obj_description(c.oid, 'pg_constraint')),
        CASE WHEN i.indisclustered THEN format('ALTER TABLE ONLY %s CLUSTER ON %I', t.oid::regclass, x.relname) END,
        CASE WHEN i.indisreplident
            THEN format('ALTER TABLE ONLY %s REPLICA IDENTITY USING INDEX %I', t.oid::regclass, x.relname) END,
        'SET LOCAL default_tablespace = DEFAULT')
FROM pg_index i
JOIN pg_class x ON x.oid = i.indexrelid
JOIN pg_class t ON t.oid = i.indrelid
LEFT JOIN pg_tablespace s ON s.oid = x.reltablespace
LEFT JOIN pg_constraint c ON c.conindid = x.oid AND c.conrelid = t.oid AND c.contype IN ('p', 'u')
WHERE t.oid = $1::text::regclass
ORDER BY x.oid;

-- name: sequence cycles
SELECT seqcycle FROM pg_sequence WHERE seqrelid = $1::text::regclass;

-- name: copy differs
-- Where COPY checks less than INSERT. It holds rows back to store them together, so a check with a volatile function
-- would not see them. Nor does it put a column that it is not given, and that has no default, to the column's domain.
WITH RECURSIVE family (oid) AS (
    SELECT $1::text::regclass::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = family.oid)
SELECT EXISTS (
        SELECT FROM pg_constraint c
        JOIN pg_depend ON classid = 'pg_constraint'::regclass AND objid = c.oid AND refclassid = 'pg_proc'::regclass
        JOIN pg_proc p ON p.oid = refobjid AND p.provolatile = 'v'
        WHERE c.conrelid IN (SELECT oid FROM family)),
    (SELECT json_agg(attname) FROM pg_attribute JOIN pg_type t ON t.oid = atttypid AND t.typtype = 'd'
     WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped);
