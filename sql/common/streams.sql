-- name: identity
SELECT id FROM _loader_identity;

-- name: offsets
SELECT partition, next_offset, topic_id, event_time, seen_at FROM _loader_offsets WHERE table_name = $1 AND topic = $2;

-- name: has read topic
SELECT 1 FROM _loader_offsets WHERE table_name = $1 AND topic = $2 AND next_offset > 0
  AND EXISTS (SELECT 1 FROM _loader_runs WHERE table_name = $1 AND status = 'committed');

-- name: any offset
SELECT 1 FROM _loader_offsets WHERE table_name = $1 LIMIT 1;

-- name: first offset
INSERT INTO _loader_offsets VALUES ($1, $2, $3, $4, $5, NULL, 0) ON CONFLICT DO NOTHING RETURNING 1;

-- name: advance offset
UPDATE _loader_offsets SET next_offset = $1, topic_id = $2
WHERE table_name = $3 AND topic = $4 AND partition = $5 AND next_offset = $6 RETURNING 1;

-- name: advance event time
UPDATE _loader_offsets SET event_time = CASE WHEN event_time IS NULL OR event_time < $1 THEN $1 ELSE event_time END, seen_at = $2
WHERE table_name = $3 AND topic = $4 AND partition = $5;

-- name: forget offsets
DELETE FROM _loader_offsets WHERE table_name = $1;

-- name: windows
SELECT starts, ends, events, late, estimate, saturated FROM _loader_windows
WHERE table_name = $1 AND every = $2 AND starts >= $3 AND starts < $4 ORDER BY starts;

-- name: sketches
SELECT starts, ends, events, late, estimate, saturated, sketch FROM _loader_windows
WHERE table_name = $1 AND every = $2 AND starts >= $3 AND starts < $4 ORDER BY starts;

-- name: last window
SELECT starts FROM _loader_windows WHERE table_name = $1 AND every = $2 AND starts < $3 ORDER BY starts DESC LIMIT 1;

-- name: put window
INSERT INTO _loader_windows VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
ON CONFLICT (table_name, every, starts) DO UPDATE SET events = excluded.events, late = excluded.late,
    estimate = excluded.estimate, saturated = excluded.saturated, unsent = excluded.unsent, sketch = excluded.sketch;

-- name: unsent windows
SELECT starts, ends, events, late, estimate, saturated FROM _loader_windows
WHERE table_name = $1 AND every = $2 AND unsent > 0 AND (ends <= $3 OR unsent > $4) ORDER BY starts;

-- name: mark window sent
-- If it has since changed or been put out as closed, the line just put out may have followed a newer one, so it is due again.
UPDATE _loader_windows SET unsent = CASE WHEN events = $1 AND unsent >= $2 THEN $2 ELSE 2 END
WHERE table_name = $3 AND every = $4 AND starts = $5;

-- name: any sent window
SELECT 1 FROM _loader_windows WHERE table_name = $1 AND every = $2 AND unsent < 2 LIMIT 1;

-- name: first unsent window
SELECT starts FROM _loader_windows WHERE table_name = $1 AND every = $2 AND unsent > 0 ORDER BY starts LIMIT 1;

-- name: prune windows
DELETE FROM _loader_windows WHERE table_name = $1 AND every = $2 AND starts < $3 AND ends <= $3;

-- name: forget windows
DELETE FROM _loader_windows WHERE table_name = $1;

-- name: add object
-- A job that has been renamed takes over its own files.
INSERT INTO _loader_objects SELECT coalesce(max(position), 0) + 1, $1, $2, $3, $4, 1 FROM _loader_objects WHERE true
ON CONFLICT (id) DO UPDATE SET job = excluded.job WHERE _loader_objects.table_name = excluded.table_name;

-- name: waiting objects
SELECT id, job, table_name, object FROM _loader_objects WHERE waiting = 1 ORDER BY position;

-- name: is waiting
SELECT 1 FROM _loader_objects WHERE id = $1 AND waiting = 1;

-- name: file object
UPDATE _loader_objects SET waiting = 0 WHERE id = $1;

-- name: old arrivals
-- An id starts with the time of its arrival. The arrivals of objects go with the objects' own records.
SELECT id, NULL FROM _loader_arrivals a
WHERE id > $1 AND id < $2 AND NOT EXISTS (SELECT 1 FROM _loader_objects o WHERE o.id = a.id) ORDER BY id LIMIT $3;

-- name: old objects
SELECT id, object FROM _loader_objects WHERE id > $1 AND id < $2 AND waiting = 0 ORDER BY id LIMIT $3;

-- name: forget arrival
DELETE FROM _loader_arrivals WHERE id = $1;

-- name: forget object
DELETE FROM _loader_objects WHERE id = $1;
