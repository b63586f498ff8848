{{/* Reads standard input into the table stage. */ -}}
{{if isJSON -}}
CREATE TEMP TABLE lines (line jsonb);
\copy lines FROM pstdin CSV QUOTE E'\x01' DELIMITER E'\x02'
-- Unlike an INSERT, this keeps the rows in their order.
CREATE TEMP TABLE parsed AS SELECT s.* FROM lines, jsonb_populate_record(NULL::stage, line) s;
DROP TABLE stage; ALTER TABLE parsed RENAME TO stage;
{{- else -}}
\copy stage FROM pstdin CSV HEADER
{{- end -}}
