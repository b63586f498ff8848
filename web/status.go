package web

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/daemon"
)

func healthy(w http.ResponseWriter, _ *request) error {
	w.Header().Set("Content-Type", "text/plain")
	_, err := io.WriteString(w, "ok\n")
	return err
}

// ready needs no token, so it logs the cause and does not tell it.
func (s *server) ready(w http.ResponseWriter, r *request) error {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	if err := s.Ready(ctx); err != nil {
		s.Log.Warn("not ready", "error", err)
		return statusError{http.StatusServiceUnavailable, "the daemon is stopping, or cannot reach its database"}
	}
	return healthy(w, r)
}

type job struct {
	Name  string      `json:"name"`
	Table string      `json:"table,omitempty"`
	Mode  config.Mode `json:"mode,omitempty"`
	Key   []string    `json:"key,omitempty"`
}

// status answers from memory, whatever the database is doing.
func (s *server) status(w http.ResponseWriter, _ *request) error {
	jobs := []job{}
	for _, name := range slices.Sorted(maps.Keys(s.Jobs.Named)) {
		if settings, err := s.Settings(name); err == nil {
			jobs = append(jobs, job{name, settings.Table, settings.Mode, settings.Key})
		}
	}
	active, _ := s.Queue.Active()
	return reply(w, http.StatusOK, struct {
		Database    string              `json:"database"`
		MaxUpload   config.Size         `json:"max_upload"`
		Jobs        []job               `json:"jobs"`
		Watches     []daemon.Watch      `json:"watches"`
		Streams     []daemon.Stream     `json:"streams"`
		Submissions []daemon.Submission `json:"submissions"`
		Ended       int64               `json:"ended"`
	}{s.DB.Dialect().Traits().Name, s.MaxUpload, jobs, s.Watches(), s.Streams(), active, s.Queue.Ended()})
}
