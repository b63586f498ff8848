-- A run of several tables has a row for each, whose parts count from 1. Any other run has one row, with part 0.
-- SQLite cannot change a primary key. The table is made again under its own name, since a rename would check every view.
CREATE TABLE _loader_old_runs AS SELECT * FROM _loader_runs;

DROP TABLE _loader_runs;

CREATE TABLE _loader_runs (
    run         INTEGER NOT NULL,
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
    detail      TEXT NOT NULL, -- JSON: key, files, notes, and the columns of its changes
    part        INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run, part)
);

INSERT INTO _loader_runs SELECT *, 0 FROM _loader_old_runs;

DROP TABLE _loader_old_runs;

CREATE INDEX _loader_runs_by_table ON _loader_runs (table_name, run);
