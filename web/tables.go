package web

import (
	"bufio"
	"cmp"
	"mime"
	"net/http"

	"github.com/loader/loader/internal/tool/render"
	"github.com/loader/loader/web/internal/browse"
)

func (s *server) tables(w http.ResponseWriter, r *request) error {
	list, err := browse.List(r.Context(), s.DB)
	return answer(w, map[string][]browse.Summary{"tables": list}, err)
}

func (s *server) onTable(h func(http.ResponseWriter, *request, *browse.Table) error) handler {
	return func(w http.ResponseWriter, r *request) error {
		return browse.Open(r.Context(), s.DB, r.path("table"), func(t *browse.Table) error { return h(w, r, t) })
	}
}

func (r *request) selection() browse.Selection {
	s := browse.Selection{Key: r.params.Get("key")}
	columns, ops, values := r.params["column"], r.params["op"], r.params["value"]
	if len(ops) != len(columns) || len(values) != len(columns) {
		r.misfit("column, op and value", "given once each for each filter")
		return s
	}
	for i, column := range columns {
		s.Filters = append(s.Filters, browse.Filter{Column: column, Op: ops[i], Value: values[i]})
	}
	return s
}

func (r *request) order() browse.Order {
	return browse.Order{Column: r.params.Get("sort"), Descending: r.flag("desc")}
}

func page(w http.ResponseWriter, r *request, t *browse.Table) error {
	selection, order, limit := r.selection(), r.order(), r.limit()
	if r.err != nil {
		return r.err
	}
	p, err := t.Page(r.Context(), selection, order, r.params.Get("cursor"), limit)
	return answer(w, p, err)
}

func row(w http.ResponseWriter, r *request, t *browse.Table) error {
	found, err := t.Row(r.Context(), r.params.Get("id"))
	return answer(w, found, err)
}

func count(w http.ResponseWriter, r *request, t *browse.Table) error {
	selection := r.selection()
	if r.err != nil {
		return r.err
	}
	n, err := t.Count(r.Context(), selection)
	return answer(w, map[string]int64{"count": n}, err)
}

func groups(w http.ResponseWriter, r *request, t *browse.Table) error {
	selection, limit := r.selection(), r.limit()
	if r.err != nil {
		return r.err
	}
	grouping := browse.Grouping{By: r.params.Get("by"), Function: r.params.Get("function"), Of: r.params.Get("of")}
	found, err := t.Groups(r.Context(), selection, grouping, limit)
	return answer(w, found, err)
}

var exports = map[string]struct {
	format                 render.Format
	contentType, extension string
}{
	"csv":     {render.Excel, "text/csv; charset=utf-8", ".csv"},
	"raw-csv": {render.CSV, "text/csv; charset=utf-8", ".csv"},
	"json":    {render.JSON, "application/json", ".json"},
	"jsonl":   {render.JSONL, "application/x-ndjson", ".jsonl"},
}

func export(w http.ResponseWriter, r *request, t *browse.Table) error {
	selection, order := r.selection(), r.order()
	as, known := exports[cmp.Or(r.params.Get("format"), "csv")]
	if !known {
		r.misfit("format", "csv, raw-csv, json or jsonl")
	}
	if r.err != nil {
		return r.err
	}
	w.Header().Set("Content-Type", as.contentType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": t.Name + as.extension}))
	out := bufio.NewWriterSize(w, 64<<10)
	writer, err := render.New(out, as.format)
	if err == nil {
		err = t.Export(r.Context(), selection, order, as.format == render.JSON || as.format == render.JSONL, writer.Write)
	}
	if err == nil {
		_, err = writer.Close()
	}
	if err != nil {
		return err
	}
	return out.Flush()
}
