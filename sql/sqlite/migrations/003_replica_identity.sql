-- SQLite has nothing to change. This keeps a version's number the same in every database.
SELECT 1;
