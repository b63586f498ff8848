{{/* Reads standard input into the table stage. */ -}}
{{if isJSON -}}
CREATE TEMP TABLE lines (line jsonb);
\copy lines FROM pstdin CSV QUOTE E'\x01' DELIMITER E'\x02'
INSERT INTO stage SELECT s.* FROM lines, jsonb_populate_record(NULL::stage, line) s;
{{- else -}}
\copy stage FROM pstdin CSV HEADER
{{- end -}}
