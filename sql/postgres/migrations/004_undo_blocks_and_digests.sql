-- Undo data in compressed blocks, whose format is in docs/storage.md. Earlier runs keep theirs in _loader_changes.
CREATE TABLE _loader_undo (
    run      bigint NOT NULL,
    position bigint NOT NULL, -- of the block's last change
    changes  bigint NOT NULL,
    ops      bigint NOT NULL,
    keys     bytea NOT NULL,
    data     bytea NOT NULL,
    PRIMARY KEY (run, position)
);

-- The server could not compress these any further, and need not try.
ALTER TABLE _loader_undo ALTER keys SET STORAGE EXTERNAL, ALTER data SET STORAGE EXTERNAL;

-- A cache of the digests of large tables' rows. Any of it can be deleted at any time.
CREATE TABLE _loader_digests (
    name     text NOT NULL,
    position bigint NOT NULL,
    kind     bigint NOT NULL,
    data     bytea NOT NULL,
    PRIMARY KEY (name, position)
);

ALTER TABLE _loader_digests ALTER data SET STORAGE EXTERNAL;
