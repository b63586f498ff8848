-- A published table cannot be updated or deleted from unless it has a replica identity, and these two have no key.
-- FULL, unlike a new key, also suits a subscriber whose copies of them have none.
ALTER TABLE _loader_version REPLICA IDENTITY FULL;

ALTER TABLE _loader_identity REPLICA IDENTITY FULL;
