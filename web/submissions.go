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
	"rebuild-indexes",
	"format", "encoding", "delimiter", "quote", "escape", "skip", "footer", "no-header",
	"decimal", "date-format", "null", "column", "drop",
}

// errUnexpectedBody keeps a dry-run that was put in the body from being a real run.
var errUnexpectedBody = fault.Usage("this request takes no body (settings go in the query string)")

// submitLoad queues a load of an earlier upload, or else of the request's body.
func (a *api) submitLoad(w http.ResponseWriter, r *request) error {
	job, err := a.requestedLoad(r)
	if err != nil {
		return err
	}
	if err := a.daemon.Queue.Room(); err != nil {
		return err
	}

	if id := r.params.Get("upload"); id != "" {
		if r.ContentLength != 0 {
			return errUnexpectedBody
		}
		return a.loadUpload(w, job, id)
	}

	upload, err := a.receive(w, r)
	if err != nil {
		return err
	}
	// The client never learns this upload's ID, so the file need only last as long as the run holds it.
	defer func() { _ = a.daemon.Uploads.Delete(upload.ID) }()
	return a.loadUpload(w, job, upload.ID)
}

// requestedLoad returns the job that the request names, with the request's settings in place of the job's own.
func (a *api) requestedLoad(r *request) (load.Job, error) {
	name := r.params.Get("job")
	settings, err := a.daemon.Settings(name)
	if err != nil {
		return load.Job{}, err
	}

	overrides := maps.Clone(r.params)
	maps.DeleteFunc(overrides, func(key string, _ []string) bool { return !slices.Contains(loadSettings, key) })
	settings, err = configfile.With(settings, overrides)
	if err != nil {
		return load.Job{}, fault.Usage("%w", err)
	}
	return a.daemon.NewLoad(name, settings), nil
}

// loadUpload keeps the upload unless the run commits, so that a dry run or a failure can be followed by another run.
func (a *api) loadUpload(w http.ResponseWriter, job load.Job, id string) error {
	name, source, release, err := a.daemon.Uploads.Hold(id)
	if err != nil {
		return err
	}
	job.Files = []string{name}
	job.Sources = map[string]reader.Source{name: source}
	if err := load.Check(job); err != nil {
		release()
		return err
	}

	work := daemon.Loading(job)
	work.Release = func(report *catalog.Report) {
		release()
		if report.Status == catalog.Committed {
			_ = a.daemon.Uploads.Delete(id)
		}
	}
	ticket, err := a.daemon.Queue.Submit(work)
	if err != nil {
		release()
		return err
	}
	return a.replyAccepted(w, ticket)
}

func (a *api) submitUndo(w http.ResponseWriter, r *request, _ sink.Querier, run *catalog.Run) error {
	if r.ContentLength != 0 {
		return errUnexpectedBody
	}
	cascade := r.boolean("cascade")
	dryRun := r.boolean("dry-run")
	if r.err != nil {
		return r.err
	}

	ticket, err := a.daemon.Queue.Submit(a.daemon.Undoing(run, cascade, dryRun))
	if err != nil {
		return err
	}
	return a.replyAccepted(w, ticket)
}

type submissionBody struct {
	daemon.Submission
	URL string `json:"url"`
}

func (a *api) describeSubmission(ticket *daemon.Ticket) submissionBody {
	now := ticket.Now()
	return submissionBody{Submission: now, URL: a.prefix + "/api/v1/submissions/" + now.ID}
}

func (a *api) replyAccepted(w http.ResponseWriter, ticket *daemon.Ticket) error {
	body := a.describeSubmission(ticket)
	w.Header().Set("Location", body.URL)
	return reply(w, http.StatusAccepted, body)
}

func (a *api) showSubmission(w http.ResponseWriter, r *request) error {
	ticket, err := a.daemon.Queue.Find(r.pathParam("submission"))
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, a.describeSubmission(ticket))
}

func (a *api) cancelSubmission(w http.ResponseWriter, r *request) error {
	ticket, err := a.daemon.Queue.Find(r.pathParam("submission"))
	if err != nil {
		return err
	}
	if ticket.Now().State == daemon.Done {
		return withStatus(http.StatusConflict, "the submission has ended (a run that committed can be undone)")
	}
	ticket.Cancel()
	return a.replyAccepted(w, ticket)
}
