{{/* Reads standard input into the table that the argument names. */ -}}
{{if isJSON -}}
CREATE TEMP TABLE lines (line TEXT);
.mode ascii
.separator "\037" "\n"
.import --schema temp /dev/stdin lines
INSERT INTO {{.}} SELECT line ->> 'name', line ->> 'sku', line ->> 'description', line ->> 'price', line ->> 'stock' FROM lines;
{{- else if eq . "temp.stage" -}}
.import --csv --skip 1 --schema temp /dev/stdin stage
{{- else -}}
.import --csv --skip 1 /dev/stdin products
{{- end -}}
