-- What format version 1 stores. Never regenerate this: every later release must open it.
BEGIN TRANSACTION;
CREATE TABLE _loader_version (version INTEGER NOT NULL);
INSERT INTO _loader_version VALUES(1);
CREATE TABLE _loader_tables (
    name   TEXT PRIMARY KEY,
    memory TEXT NOT NULL -- JSON
);
INSERT INTO _loader_tables VALUES('t','{"stamps":{"id":"_id","line":"_line","run":"_run"},"key":["sku"],"headers":{"Unit Price":"unit_price","day":"day","n":"n","sku":"sku"},"columns":{"day":{"dates":{"order":"dmy"}}},"decimal":","}');
INSERT INTO _loader_tables VALUES('log','{"stamps":{"id":"_id","line":"_line","run":"_run"},"last_id":1,"headers":{"word":"word"}}');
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
    expired     INTEGER NOT NULL, -- 1 once its changes and rejects have been dropped
    detail      TEXT NOT NULL  -- JSON: key, files, notes, and the columns of its changes
);
INSERT INTO _loader_runs VALUES(1,'t','merge','committed','2026-12-25T19:40:50.750Z',11,2,2,0,0,0,0,0,0,'',0,0,'{"key":["sku"],"key_from":"default","created":true,"files":[{"name":"one.csv","format":"csv","line_offset":0,"lines":3,"header":"sku;Unit Price;day;n"}],"undo":{"columns":[{"name":"sku","type":"text"},{"name":"unit_price","type":"decimal"},{"name":"day","type":"date"},{"name":"n","type":"integer"},{"name":"_id","type":"integer"},{"name":"_line","type":"integer"},{"name":"_run","type":"integer"}],"stamps":["_id","_line","_run"],"first":{"digest":"2:a4befcf6b8596167d44b1cd2dd50130d"},"spellings":{}}}');
INSERT INTO _loader_runs VALUES(2,'t','sync','committed','2026-12-25T19:40:50.799Z',12,3,1,1,0,0,0,1,1,'',0,0,'{"key":["sku"],"key_from":"table","files":[{"name":"two.csv","format":"csv","line_offset":0,"lines":4,"header":"sku;Unit Price;day;n"}],"undo":{"columns":[{"name":"sku","type":"text"},{"name":"unit_price","type":"decimal"},{"name":"day","type":"date"},{"name":"n","type":"integer"},{"name":"_id","type":"integer"},{"name":"_line","type":"integer"},{"name":"_run","type":"integer"}],"stamps":["_id","_line","_run"],"spellings":{"decimal":",","columns":{"day":{"dates":{"order":"dmy"}}}}}}');
INSERT INTO _loader_runs VALUES(3,'log','append','committed','2026-12-25T19:40:50.828Z',7,1,1,0,0,0,0,0,0,'',0,0,'{"created":true,"files":[{"name":"log.csv","format":"csv","line_offset":0,"lines":2,"header":"word"}],"notes":["table log has no key, so later files will be appended (for updates, make a table with --key; loader inspect finds candidates)"],"undo":{"columns":[{"name":"word","type":"text"},{"name":"_id","type":"integer"},{"name":"_line","type":"integer"},{"name":"_run","type":"integer"}],"stamps":["_id","_line","_run"],"first":{"digest":"1:8b68d7f2999daa43c3468af9e9c2a6d9"},"spellings":{}}}');
CREATE TABLE _loader_appends (
    table_name TEXT NOT NULL,
    digest     TEXT NOT NULL,
    run        INTEGER NOT NULL,
    PRIMARY KEY (table_name, digest, run)
);
INSERT INTO _loader_appends VALUES('log','1a9ad34120a45e7913b61fb1aed731fe',3);
CREATE TABLE _loader_rejects (
    run      INTEGER NOT NULL,
    position INTEGER NOT NULL,
    file     TEXT NOT NULL,
    line     INTEGER NOT NULL,
    reason   TEXT NOT NULL,
    raw      TEXT NOT NULL,
    PRIMARY KEY (run, position)
);
INSERT INTO _loader_rejects VALUES(2,1,'two.csv',4,'column unit_price: "x" is not a decimal (use --column unit_price:text to keep it)','d;x;;4');
CREATE TABLE _loader_changes (
    run       INTEGER NOT NULL,
    position  INTEGER NOT NULL,
    op        INTEGER NOT NULL,
    line      INTEGER NOT NULL,
    old_image BLOB NOT NULL,
    new_image BLOB NOT NULL,
    PRIMARY KEY (run, position)
);
INSERT INTO _loader_changes VALUES(2,1,3,0,X'0301620880808080808080804001070207eaeb81febfffe8914a07030701',X'');
INSERT INTO _loader_changes VALUES(2,2,2,2,X'000880808080808080fc3f030a323032362d30312d33310000000701',X'03016108808080808080808240030a323032362d30322d3031070107a29a898caaa486f21007020702');
INSERT INTO _loader_changes VALUES(2,3,1,3,X'',X'0301630880808080808080844001070307bcf3eda5c7a1e5ad6607030702');
CREATE TABLE IF NOT EXISTS "t" ("sku" TEXT, "unit_price" REAL, "day" DATE, "n" INTEGER, "_id" INTEGER PRIMARY KEY, "_line" INTEGER, "_run" INTEGER);
INSERT INTO t VALUES('a',2.5,'2026-02-01',1,1217125435826130210,2,2);
INSERT INTO t VALUES('c',3.0,NULL,3,7375652695479908796,3,2);
CREATE TABLE IF NOT EXISTS "log" ("word" TEXT, "_id" INTEGER PRIMARY KEY, "_line" INTEGER, "_run" INTEGER);
INSERT INTO log VALUES('x',1,2,3);
CREATE INDEX _loader_runs_by_table ON _loader_runs (table_name, run);
CREATE UNIQUE INDEX "t_key" ON "t" ("sku");
COMMIT;
