-- The watched files that have been loaded. A row commits with its run.
CREATE TABLE _loader_arrivals (
    id  text PRIMARY KEY,
    run bigint NOT NULL
);

-- The objects that have been seen under watched prefixes, in their order of arrival.
CREATE TABLE _loader_objects (
    position   bigint PRIMARY KEY,
    id         text NOT NULL UNIQUE,
    job        text NOT NULL,
    table_name text NOT NULL,
    object     text NOT NULL, -- JSON
    waiting    bigint NOT NULL -- 0 once it has been filed away
);

CREATE INDEX _loader_objects_waiting ON _loader_objects (position) WHERE waiting = 1;

-- Where each table's topics go on. A row commits with the rows or sketches of its messages.
CREATE TABLE _loader_offsets (
    table_name  text NOT NULL,
    topic       text NOT NULL,
    partition   bigint NOT NULL,
    next_offset bigint NOT NULL,
    topic_id    text NOT NULL,
    event_time  bigint, -- how far its events have come, in seconds since 1970
    seen_at     bigint NOT NULL, -- when it last had an event with a time, in milliseconds
    PRIMARY KEY (table_name, topic, partition)
);

-- Distinct counts. docs/storage.md gives the format of the sketches.
CREATE TABLE _loader_windows (
    table_name text NOT NULL,
    every      text NOT NULL,
    starts     bigint NOT NULL, -- in seconds since 1970
    ends       bigint NOT NULL,
    events     bigint NOT NULL,
    late       bigint NOT NULL,
    estimate   bigint NOT NULL,
    saturated  bigint NOT NULL,
    unsent     bigint NOT NULL, -- 2 if it has changed since it was put out, 1 if that was while it was open, else 0
    sketch     bytea NOT NULL,
    PRIMARY KEY (table_name, every, starts)
);

CREATE INDEX _loader_windows_unsent ON _loader_windows (table_name, every, starts) WHERE unsent > 0;

-- This keeps the consumer groups of two databases apart.
CREATE TABLE _loader_identity (id text NOT NULL);

INSERT INTO _loader_identity VALUES (left(gen_random_uuid()::text, 8));
