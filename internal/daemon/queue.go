package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load"
)

// Work is a run that can be submitted.
type Work struct {
	About
	// Release, if set, is called with the report once the work has ended, whether or not it started.
	Release func(*catalog.Report)
	// Unbounded work is never turned down for a full queue. Its submitter has at most one waiting.
	Unbounded bool

	progress *load.Progress
	do       func(ctx context.Context) (*catalog.Report, error)
}

// About says what some work is.
type About struct {
	Job    string `json:"job,omitempty"`
	Table  string `json:"table,omitempty"`
	File   string `json:"file,omitempty"`
	Undoes int64  `json:"undoes,omitempty"`
	DryRun bool   `json:"dry_run"`
}

// State is how far a submission has got.
type State string

// The states.
const (
	Queued  State = "queued"
	Running State = "running"
	Done    State = "done"
)

// Submission is some work as it stands. Its ID is not a run number: that comes with the report.
type Submission struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	About
	SubmittedAt time.Time       `json:"submitted_at"`
	Progress    *load.Phase     `json:"progress,omitempty"`
	Report      *catalog.Report `json:"report,omitempty"`
}

// Ticket follows a submission.
type Ticket struct {
	queue *Queue
	work  Work
	done  chan struct{}

	// The queue's lock guards these.
	Submission
	cancel context.CancelCauseFunc
	err    error
}

// Queue does one run at a time, in order: SQLite has one writer, and one run can use every core and all of --memory.
type Queue struct {
	limit    int
	finished func(About, *catalog.Report, error)

	mu      sync.Mutex
	changed *sync.Cond
	active  []*Ticket // the first may be running
	ended   []*Ticket
	count   int64 // of all that have ended
	closed  bool
}

// keepEnded is how many submissions can still be polled after they have ended.
const keepEnded = 100

// The reasons for turning a request down.
var (
	ErrFull         = errors.New("the queue is full (try again shortly, or raise --max-queue)")
	ErrNoSubmission = errors.New("there is no such submission: it may be old, or from before a restart (see the runs)")
	errCancelled    = errors.New("the run was cancelled")
)

func newQueue(limit int, finished func(About, *catalog.Report, error)) *Queue {
	q := &Queue{limit: limit, finished: finished}
	q.changed = sync.NewCond(&q.mu)
	return q
}

func newID() string { return strings.ToLower(rand.Text()) }

// Room returns the error that Submit would, so that a caller need not take in an upload first.
func (q *Queue) Room() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.room(false)
}

func (q *Queue) room(unbounded bool) error {
	switch {
	case q.closed:
		return ErrStopping
	case !unbounded && q.depth() >= q.limit:
		return ErrFull
	}
	return nil
}

func (q *Queue) depth() int {
	if len(q.active) > 0 && q.active[0].State == Running {
		return len(q.active) - 1
	}
	return len(q.active)
}

// Submit queues some work.
func (q *Queue) Submit(w Work) (*Ticket, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.room(w.Unbounded); err != nil {
		return nil, err
	}
	t := &Ticket{queue: q, work: w, done: make(chan struct{})}
	t.Submission = Submission{ID: newID(), State: Queued, About: w.About, SubmittedAt: time.Now().UTC().Truncate(time.Millisecond)}
	q.active = append(q.active, t)
	q.changed.Signal()
	return t, nil
}

// work returns when the queue has been closed.
func (q *Queue) work(ctx context.Context) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.closed {
		if len(q.active) == 0 {
			q.changed.Wait()
			continue
		}
		t := q.active[0]
		running, cancel := context.WithCancelCause(ctx)
		t.State, t.cancel = Running, cancel
		q.mu.Unlock()
		report, err := t.run(running)
		cancel(nil)
		q.finished(t.About, report, err)
		q.mu.Lock()
		if q.end(t, report, err); len(q.active) == 0 && report.ReadBytes > 1<<20 {
			go debug.FreeOSMemory() // the next run may be a day away
		}
	}
}

func (t *Ticket) run(ctx context.Context) (*catalog.Report, error) {
	return guarded(func() (*catalog.Report, error) { return t.work.do(ctx) })
}

// guarded keeps one bad run from ending the daemon.
func guarded(run func() (*catalog.Report, error)) (report *catalog.Report, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			report = catalog.NewReport("")
			err = report.Stop(fmt.Errorf("internal error: %v\n%s", cause, debug.Stack()))
		}
	}()
	return run()
}

func (q *Queue) end(t *Ticket, report *catalog.Report, err error) {
	if t.work.Release != nil {
		t.work.Release(report)
	}
	t.State, t.Report, t.err, t.work = Done, report, err, Work{}
	q.active = slices.DeleteFunc(q.active, func(other *Ticket) bool { return other == t })
	if q.ended = append(q.ended, t); len(q.ended) > keepEnded {
		q.ended = slices.Delete(q.ended, 0, 1)
	}
	q.count++
	close(t.done)
}

// drop ends work that has not started.
func (q *Queue) drop(t *Ticket, cause error) {
	report := catalog.NewReport("")
	report.Table = t.Table
	q.end(t, report, report.Stop(cause))
}

func (q *Queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	for _, t := range slices.Clone(q.active) {
		if t.State == Queued {
			q.drop(t, ErrStopping)
		}
	}
	q.changed.Signal()
}

func (q *Queue) isClosed() bool { return errors.Is(q.Room(), ErrStopping) }

// Find returns the ticket of a submission.
func (q *Queue) Find(id string) (*Ticket, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, t := range slices.Concat(q.active, q.ended) {
		if t.ID == id {
			return t, nil
		}
	}
	return nil, ErrNoSubmission
}

// Active returns the submissions that have not ended, in order, and how many have yet to start.
func (q *Queue) Active() (submissions []Submission, depth int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	submissions = []Submission{}
	for _, t := range q.active {
		submissions = append(submissions, t.now())
	}
	return submissions, q.depth()
}

// Ended returns how many submissions have ended, which tells a page when to look again.
func (q *Queue) Ended() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.count
}

// Now returns the submission as it stands.
func (t *Ticket) Now() Submission {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	return t.now()
}

func (t *Ticket) now() Submission {
	s := t.Submission
	if t.State == Running && t.work.progress != nil {
		s.Progress = new(t.work.progress.Now())
	}
	return s
}

// Cancel takes the work off the queue, or asks it to roll back. A run that is already committing still commits.
func (t *Ticket) Cancel() {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	switch t.State {
	case Queued:
		t.queue.drop(t, errCancelled)
	case Running:
		t.cancel(errCancelled)
	}
}

// Wait returns how the work ended.
func (t *Ticket) Wait() (*catalog.Report, error) {
	<-t.done
	return t.Report, t.err
}

// Progress returns that of a load, which is nil for other work.
func (w Work) Progress() *load.Progress { return w.progress }
