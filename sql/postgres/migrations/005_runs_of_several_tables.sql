-- A run of several tables has a row for each, whose parts count from 1. Any other run has one row, with part 0.
ALTER TABLE _loader_runs ADD part bigint NOT NULL DEFAULT 0;

ALTER TABLE _loader_runs DROP CONSTRAINT _loader_runs_pkey, ADD PRIMARY KEY (run, part);
