-- SQLite needs no _loader_digests, since a reload reads its pages directly.
-- Undo data in compressed blocks, whose format is in docs/storage.md. Earlier runs keep theirs in _loader_changes.
CREATE TABLE _loader_undo (
    run      INTEGER NOT NULL,
    position INTEGER NOT NULL, -- of the block's last change
    changes  INTEGER NOT NULL,
    ops      INTEGER NOT NULL,
    keys     BLOB NOT NULL, -- before data, so that searching it reads none of that
    data     BLOB NOT NULL,
    PRIMARY KEY (run, position)
);
