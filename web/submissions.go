package web

import (
	"maps"
	"net/http"
	"slices"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/configfile"
	"github.com/loader/loader/internal/daemon"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// loadSettings are those that a request may set. None of them names a path or holds SQL.
var loadSettings = []string{
	"table", "key", "mode", "dry-run", "blank", "max-rejects", "max-deletes", "cascade", "force",
	"format", "encoding", "delimiter", "quote", "escape", "skip", "footer", "no-header", "decimal", "date-format", "null", "column", "drop",
}

// errBody keeps a dry-run that was put in the body from being a real run.
var errBody = fault.Usage("this request takes no body (settings go in the query string)")

func (s *server) submitLoad(w http.ResponseWriter, r *request) error {
	name, given := r.params.Get("job"), maps.Clone(r.params)
	maps.DeleteFunc(given, func(key string, _ []string) bool { return !slices.Contains(loadSettings, key) })
	settings, err := s.Settings(name)
	if err != nil {
		return err
	}
	if settings, err = configfile.With(settings, given); err != nil {
		return fault.Usage("%w", err)
	}
	if err := s.Queue.Room(); err != nil {
		return err
	}
	id := r.params.Get("upload")
	if id != "" && r.ContentLength != 0 {
		return errBody
	}
	if id == "" {
		upload, err := s.receive(w, r)
		if err != nil {
			return err
		}
		id = upload.ID
		defer func() { _ = s.Uploads.Delete(id) }() // nobody else knows of it
	}
	return s.loadUpload(w, s.NewLoad(name, settings), id)
}

func (s *server) loadUpload(w http.ResponseWriter, job load.Job, id string) error {
	name, source, release, err := s.Uploads.Hold(id)
	if err != nil {
		return err
	}
	job.Files, job.Sources = []string{name}, map[string]reader.Source{name: source}
	if err = load.Check(job); err == nil {
		work := daemon.Loading(job)
		work.Release = func(report *catalog.Report) {
			if release(); report.Status == catalog.Committed {
				_ = s.Uploads.Delete(id)
			}
		}
		var ticket *daemon.Ticket
		if ticket, err = s.Queue.Submit(work); err == nil {
			return accepted(w, ticket)
		}
	}
	release()
	return err
}

func (s *server) submitUndo(w http.ResponseWriter, r *request, _ sink.Querier, run *catalog.Run) error {
	work := s.Undoing(run, r.flag("cascade"), r.flag("dry-run"))
	if r.ContentLength != 0 {
		return errBody
	}
	if r.err != nil {
		return r.err
	}
	ticket, err := s.Queue.Submit(work)
	if err != nil {
		return err
	}
	return accepted(w, ticket)
}

type submission struct {
	daemon.Submission
	URL string `json:"url"`
}

func submissionOf(t *daemon.Ticket) submission {
	now := t.Now()
	return submission{now, "/api/v1/submissions/" + now.ID}
}

func accepted(w http.ResponseWriter, t *daemon.Ticket) error {
	body := submissionOf(t)
	w.Header().Set("Location", body.URL)
	return reply(w, http.StatusAccepted, body)
}

func (s *server) submission(w http.ResponseWriter, r *request) error {
	ticket, err := s.Queue.Find(r.path("submission"))
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, submissionOf(ticket))
}

func (s *server) cancel(w http.ResponseWriter, r *request) error {
	ticket, err := s.Queue.Find(r.path("submission"))
	if err != nil {
		return err
	}
	if ticket.Now().State == daemon.Done {
		return statusError{http.StatusConflict, "the submission has ended (a run that committed can be undone)"}
	}
	ticket.Cancel()
	return accepted(w, ticket)
}
