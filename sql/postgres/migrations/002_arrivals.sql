-- The watched files that have been loaded. A row commits with its run.
CREATE TABLE _loader_arrivals (
    id  text PRIMARY KEY,
    run bigint NOT NULL
);
