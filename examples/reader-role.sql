-- The role that the SQL console uses. Run this with psql 15 or later.
\getenv password POSTGRES_PASSWORD
CREATE ROLE loader_reader LOGIN PASSWORD :'password' IN ROLE pg_read_all_data;
