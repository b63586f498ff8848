// Package web is the daemon's HTTP API and its console. openapi.yaml describes the API.
package web

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/loader/loader/internal/daemon"
)

var (
	//go:embed assets
	assets embed.FS
	//go:embed openapi.yaml
	openAPI []byte
)

type server struct {
	*daemon.Daemon
	// These bound the requests that hold a connection to the database. Exports and users' SQL can be slow, and must not hold up pages.
	reads, exports, queries chan struct{}
}

const maxReads, maxSlowReads = 16, 4

// Handler serves a daemon. It is for the loader command, which alone can make one.
func Handler(d *daemon.Daemon) http.Handler {
	s := &server{Daemon: d, reads: make(chan struct{}, maxReads), exports: make(chan struct{}, maxSlowReads), queries: make(chan struct{}, maxSlowReads)}
	r := chi.NewRouter()
	r.Use(s.logRequests, secureHeaders, s.checkOrigin, middleware.GetHead)
	r.NotFound(s.handle(func(http.ResponseWriter, *request) error { return errNoRoute }))
	r.Get("/healthz", s.handle(healthy))
	r.Get("/readyz", s.handle(s.ready))
	r.With(s.checkToken).Get("/metrics", s.metrics())
	r.Route("/api/v1", s.routeAPI)
	console := consoleFiles()
	r.Get("/", console.ServeHTTP)
	r.Get("/assets/*", http.StripPrefix("/assets", console).ServeHTTP)
	return r
}

func (s *server) routeAPI(r chi.Router) {
	selection := []string{"key", "column", "op", "value"}
	r.Use(s.checkToken)
	r.Get("/openapi.yaml", s.handle(describe))
	r.Post("/session", s.handle(s.signIn))
	r.Get("/status", s.handle(s.status))

	r.Get("/tables", s.read(s.tables))
	r.Get("/tables/{table}/rows", s.read(s.onTable(page), append(selection, "sort", "desc", "cursor", "limit")...))
	r.Get("/tables/{table}/row", s.read(s.onTable(row), "id"))
	r.Get("/tables/{table}/count", s.read(s.onTable(count), selection...))
	r.Get("/tables/{table}/groups", s.read(s.onTable(groups), append(selection, "by", "function", "of", "limit")...))
	r.Get("/tables/{table}/windows", s.read(s.windows, "every", "before", "limit"))
	r.Get("/tables/{table}/export", s.handle(inTurn(s.exports, s.onTable(export)), append(selection, "sort", "desc", "format")...))
	r.Post("/query", s.handle(inTurn(s.queries, s.query)))

	r.Get("/runs", s.read(s.runs, "table", "before", "limit"))
	r.Get("/runs/{run}", s.read(s.onRun(showRun)))
	r.Get("/runs/{run}/changes", s.read(s.onRun(changes), "op", "after", "limit"))
	r.Get("/runs/{run}/rejects", s.read(s.onRun(rejects), "after", "limit"))

	r.Post("/uploads", s.handle(s.upload, "name"))
	r.Delete("/uploads/{upload}", s.handle(s.deleteUpload))
	r.Post("/runs", s.handle(s.submitLoad, append([]string{"upload", "name", "job"}, loadSettings...)...))
	r.Post("/runs/{run}/undo", s.read(s.onRun(s.submitUndo), "dry-run", "cascade"))
	r.Get("/submissions/{submission}", s.handle(s.submission))
	r.Delete("/submissions/{submission}", s.handle(s.cancel))
}

func consoleFiles() http.Handler {
	files, _ := fs.Sub(assets, "assets") // the name is valid
	return http.FileServerFS(files)
}

func describe(w http.ResponseWriter, _ *request) error {
	w.Header().Set("Content-Type", "application/yaml")
	_, err := w.Write(openAPI)
	return err
}

func (s *server) metrics() http.HandlerFunc {
	serve := promhttp.HandlerFor(s.Metrics, promhttp.HandlerOpts{})
	return func(w http.ResponseWriter, r *http.Request) {
		s.Metrics.Refresh(r.Context())
		serve.ServeHTTP(w, r)
	}
}
