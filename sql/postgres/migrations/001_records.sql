CREATE TABLE _loader_version (version bigint NOT NULL);

INSERT INTO _loader_version VALUES (0);

-- What a table's own definition cannot say: its key, its headers, settled spellings.
CREATE TABLE _loader_tables (
    name   text PRIMARY KEY,
    memory text NOT NULL -- JSON
);

CREATE TABLE _loader_runs (
    run         bigint PRIMARY KEY,
    table_name  text NOT NULL,
    mode        text NOT NULL,
    status      text NOT NULL,
    started_at  timestamptz NOT NULL,
    duration_ms bigint NOT NULL,
    read        bigint NOT NULL,
    inserted    bigint NOT NULL,
    updated     bigint NOT NULL,
    unchanged   bigint NOT NULL,
    duplicates  bigint NOT NULL,
    filtered    bigint NOT NULL,
    rejected    bigint NOT NULL,
    deleted     bigint NOT NULL,
    error       text NOT NULL,
    undone_by   bigint NOT NULL, -- 0 while the run stands
    expired     bigint NOT NULL, -- 1 once its changes and rejects have been dropped, 2 if only its changes
    detail      text NOT NULL  -- JSON: key, files, notes, and the columns of its changes
);

CREATE INDEX _loader_runs_by_table ON _loader_runs (table_name, run);

-- The content that each run added to a table with no key.
CREATE TABLE _loader_appends (
    table_name text NOT NULL,
    digest     text NOT NULL,
    run        bigint NOT NULL,
    PRIMARY KEY (table_name, digest, run)
);

CREATE TABLE _loader_rejects (
    run      bigint NOT NULL,
    position bigint NOT NULL,
    file     text NOT NULL,
    line     bigint NOT NULL,
    reason   text NOT NULL,
    raw      bytea NOT NULL, -- text cannot hold a NUL
    PRIMARY KEY (run, position)
);

-- Undo data. docs/storage.md gives the format of the images.
CREATE TABLE _loader_changes (
    run       bigint NOT NULL,
    position  bigint NOT NULL,
    op        bigint NOT NULL,
    line      bigint NOT NULL,
    old_image bytea NOT NULL,
    new_image bytea NOT NULL,
    PRIMARY KEY (run, position)
);

CREATE SEQUENCE _loader_run_numbers OWNED BY _loader_runs.run;
