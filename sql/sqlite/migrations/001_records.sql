CREATE TABLE _loader_version (version INTEGER NOT NULL);

INSERT INTO _loader_version VALUES (0);

-- What a table's own definition cannot say: its key, its headers, settled spellings.
CREATE TABLE _loader_tables (
    name   TEXT PRIMARY KEY,
    memory TEXT NOT NULL -- JSON
);

CREATE TABLE _loader_runs (
    run         INTEGER PRIMARY KEY,
    table_name  TEXT NOT NULL,
    mode        TEXT NOT NULL,
    status      TEXT NOT NULL,
    started_at  TEXT NOT NULL,
    duration_ms INTEGER NOT NULL,
    read        INTEGER NOT NULL,
    inserted    INTEGER NOT NULL,
    updated     INTEGER NOT NULL,
    unchanged   INTEGER NOT NULL,
    duplicates  INTEGER NOT NULL,
    filtered    INTEGER NOT NULL,
    rejected    INTEGER NOT NULL,
    deleted     INTEGER NOT NULL,
    error       TEXT NOT NULL,
    undone_by   INTEGER NOT NULL, -- 0 while the run stands
    expired     INTEGER NOT NULL, -- 1 once its changes and rejects have been dropped, 2 if only its changes
    detail      TEXT NOT NULL  -- JSON: key, files, notes, and the columns of its changes
);

CREATE INDEX _loader_runs_by_table ON _loader_runs (table_name, run);

-- The content that each run added to a table with no key.
CREATE TABLE _loader_appends (
    table_name TEXT NOT NULL,
    digest     TEXT NOT NULL,
    run        INTEGER NOT NULL,
    PRIMARY KEY (table_name, digest, run)
);

CREATE TABLE _loader_rejects (
    run      INTEGER NOT NULL,
    position INTEGER NOT NULL,
    file     TEXT NOT NULL,
    line     INTEGER NOT NULL,
    reason   TEXT NOT NULL,
    raw      TEXT NOT NULL,
    PRIMARY KEY (run, position)
);

-- Undo data. docs/storage.md gives the format of the images.
CREATE TABLE _loader_changes (
    run       INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    op        INTEGER NOT NULL,
    line      INTEGER NOT NULL,
    old_image BLOB NOT NULL,
    new_image BLOB NOT NULL,
    PRIMARY KEY (run, position)
);
