package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/daemon"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/web/internal/browse"
)

// stallTimeout drops a client that has stopped reading or sending, which would otherwise pin a snapshot or an upload.
const stallTimeout = time.Minute

type response struct {
	http.ResponseWriter
	started bool
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *response) Write(p []byte) (int, error) {
	w.started = true
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stallTimeout))
	return w.ResponseWriter.Write(p)
}

func reply[T any](w http.ResponseWriter, status int, body T) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return json.NewEncoder(w).Encode(body)
}

// answer replies with a result, unless it came with an error.
func answer[T any](w http.ResponseWriter, body T, err error) error {
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, body)
}

type statusError struct {
	status  int
	message string
}

func (e statusError) Error() string { return e.message }

var errNoRoute = statusError{http.StatusNotFound, "there is nothing at this path (see /api/v1/openapi.yaml)"}

func tooLarge(limit int64) error {
	return statusError{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %s (for a file, see --max-upload)", humanize.IBytes(uint64(limit)))}
}

var statuses = map[error]int{
	sink.ErrNoTable: http.StatusNotFound, sink.ErrNoDatabase: http.StatusNotFound, catalog.ErrNoRun: http.StatusNotFound,
	browse.ErrNoRow: http.StatusNotFound, daemon.ErrNoUpload: http.StatusNotFound, daemon.ErrNoSubmission: http.StatusNotFound,
	daemon.ErrFull: http.StatusTooManyRequests, daemon.ErrTooManyUploads: http.StatusTooManyRequests,
	daemon.ErrStopping: http.StatusServiceUnavailable, sink.ErrUnavailable: http.StatusServiceUnavailable,
	sink.ErrBadValue: http.StatusBadRequest, syscall.ENOSPC: http.StatusInsufficientStorage,
}

func statusOf(err error) int {
	if e, ok := errors.AsType[statusError](err); ok {
		return e.status
	}
	for cause, status := range statuses {
		if errors.Is(err, cause) {
			return status
		}
	}
	switch {
	case fault.IsUsage(err):
		return http.StatusBadRequest
	case fault.IsRefused(err):
		return http.StatusForbidden
	default:
		return http.StatusInternalServerError
	}
}

func (s *server) fail(w *response, r *http.Request, err error) {
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = tooLarge(e.Limit)
	}
	status, message := statusOf(err), fault.Redact(err.Error())
	if status == http.StatusInternalServerError && r.Context().Err() == nil {
		s.Log.Error("request failed", "method", r.Method, "path", r.URL.Path, "error", message)
	}
	if w.started { // breaking the connection is the only way left to say that the body is not whole
		panic(http.ErrAbortHandler)
	}
	if w.Header().Del("Content-Disposition"); status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	_ = reply(w, status, struct {
		Error string `json:"error"`
	}{message})
}

// logRequests logs what changes something or is turned away. Reads are many, and a page polls.
func (s *server) logRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		out, start := middleware.NewWrapResponseWriter(w, r.ProtoMajor), time.Now()
		next.ServeHTTP(out, r)
		if r.Method != http.MethodGet && r.Method != http.MethodHead || out.Status() == http.StatusForbidden {
			s.Log.LogAttrs(r.Context(), slog.LevelInfo, "request", slog.String("method", r.Method), slog.String("path", r.URL.Path),
				slog.Int("status", out.Status()), slog.String("from", r.RemoteAddr), slog.Int64("duration_ms", time.Since(start).Milliseconds()))
		}
	})
}
