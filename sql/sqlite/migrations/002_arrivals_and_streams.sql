-- The watched files that have been loaded. A row commits with its run.
CREATE TABLE _loader_arrivals (
    id  TEXT PRIMARY KEY,
    run INTEGER NOT NULL
);

-- The objects that have been seen under watched prefixes, in their order of arrival.
CREATE TABLE _loader_objects (
    position   INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    job        TEXT NOT NULL,
    table_name TEXT NOT NULL,
    object     TEXT NOT NULL, -- JSON
    waiting    INTEGER NOT NULL -- 0 once it has been filed away
);

CREATE INDEX _loader_objects_waiting ON _loader_objects (position) WHERE waiting = 1;

-- Where each table's topics go on. A row commits with the rows or sketches of its messages.
CREATE TABLE _loader_offsets (
    table_name  TEXT NOT NULL,
    topic       TEXT NOT NULL,
    partition   INTEGER NOT NULL,
    next_offset INTEGER NOT NULL,
    topic_id    TEXT NOT NULL,
    event_time  INTEGER, -- how far its events have come, in seconds since 1970
    seen_at     INTEGER NOT NULL, -- when it last had an event with a time, in milliseconds
    PRIMARY KEY (table_name, topic, partition)
);

-- Distinct counts. docs/storage.md gives the format of the sketches.
CREATE TABLE _loader_windows (
    table_name TEXT NOT NULL,
    every      TEXT NOT NULL,
    starts     INTEGER NOT NULL, -- in seconds since 1970
    ends       INTEGER NOT NULL,
    events     INTEGER NOT NULL,
    late       INTEGER NOT NULL,
    estimate   INTEGER NOT NULL,
    saturated  INTEGER NOT NULL,
    unsent     INTEGER NOT NULL, -- 2 if it has changed since it was put out, 1 if that was while it was open, else 0
    sketch     BLOB NOT NULL,
    PRIMARY KEY (table_name, every, starts)
);

CREATE INDEX _loader_windows_unsent ON _loader_windows (table_name, every, starts) WHERE unsent > 0;

-- This keeps the consumer groups of two databases apart.
CREATE TABLE _loader_identity (id TEXT NOT NULL);

INSERT INTO _loader_identity VALUES (lower(hex(randomblob(4))));
