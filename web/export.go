package web

import (
	"bufio"
	"cmp"
	"mime"
	"net/http"

	"github.com/loader/loader/internal/tool/render"
	"github.com/loader/loader/web/internal/browse"
)

type exportFormat struct {
	format      render.Format
	contentType string
	extension   string
}

var exportFormats = map[string]exportFormat{
	"csv":     {format: render.Excel, contentType: "text/csv; charset=utf-8", extension: ".csv"},
	"raw-csv": {format: render.CSV, contentType: "text/csv; charset=utf-8", extension: ".csv"},
	"json":    {format: render.JSON, contentType: "application/json", extension: ".json"},
	"jsonl":   {format: render.JSONL, contentType: "application/x-ndjson", extension: ".jsonl"},
}

// exportBufferSize is also how much an export can write before an error is too late to get a status of its own.
const exportBufferSize = 64 << 10

func exportRows(w http.ResponseWriter, r *request, t *browse.Table) error {
	selection := r.selection()
	order := r.order()
	export, known := exportFormats[cmp.Or(r.params.Get("format"), "csv")]
	if !known {
		r.invalid("format", "csv, raw-csv, json or jsonl")
	}
	if r.err != nil {
		return r.err
	}

	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": t.Name() + export.extension})
	w.Header().Set("Content-Type", export.contentType)
	w.Header().Set("Content-Disposition", disposition)

	out := bufio.NewWriterSize(w, exportBufferSize)
	writer, err := render.New(out, export.format)
	if err != nil {
		return err
	}
	forJSON := export.format == render.JSON || export.format == render.JSONL
	if err := t.Export(r.Context(), selection, order, forJSON, writer.Write); err != nil {
		return err
	}
	if _, err := writer.Close(); err != nil {
		return err
	}
	return out.Flush()
}
