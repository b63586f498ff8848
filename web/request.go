package web

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/loader/loader/internal/platform/fault"
)

// request is an HTTP request with methods that read its parameters. They keep their first mistake in err, so that a
// handler can read them all and then check once.
type request struct {
	*http.Request
	params url.Values
	err    error
}

// parseParams reads the query string. Only the API is strict about names: a probe or a scraper may add its own.
func parseParams(u *url.URL, allowed []string) (url.Values, error) {
	params, err := url.ParseQuery(u.RawQuery)

	var unknown []string
	for name := range params {
		if !slices.Contains(allowed, name) {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 && strings.HasPrefix(u.Path, "/api/") {
		name := slices.Max(unknown) // Any would do, but a map's order would vary the message.
		return nil, fault.Usage("there is no parameter %q here (there are: %s)", name, strings.Join(allowed, ", "))
	}

	if err != nil {
		return nil, fault.Usage("the query string is malformed: %w", err)
	}
	return params, nil
}

// pathParam returns a part of the path. Chi leaves it escaped if the path has an escaped slash or the like.
func (r *request) pathParam(name string) string {
	text := chi.URLParam(r.Request, name)
	if r.URL.RawPath == "" {
		return text
	}
	unescaped, err := url.PathUnescape(text)
	if err != nil {
		return text
	}
	return unescaped
}

// invalid records that a parameter is not what it must be.
func (r *request) invalid(name, want string) {
	if r.err == nil {
		r.err = fault.Usage("%s must be %s", name, want)
	}
}

// number returns 0 for a parameter that is not given.
func (r *request) number(name string) int64 {
	if !r.params.Has(name) {
		return 0
	}
	n, err := strconv.ParseInt(r.params.Get(name), 10, 64)
	if err != nil || n < 0 {
		r.invalid(name, "a whole number")
	}
	return n
}

const (
	defaultLimit = 50
	maxLimit     = 1000
)

func (r *request) limit() int {
	if !r.params.Has("limit") {
		return defaultLimit
	}
	n := r.number("limit")
	if n < 1 || n > maxLimit {
		r.invalid("limit", "from 1 to "+strconv.Itoa(maxLimit))
	}
	return int(n)
}

// boolean returns false for a parameter that is not given.
func (r *request) boolean(name string) bool {
	if !r.params.Has(name) {
		return false
	}
	value, err := strconv.ParseBool(r.params.Get(name))
	if err != nil {
		r.invalid(name, "true or false")
	}
	return value
}

// limitedBody returns the request's body, which fails if it passes limit bytes or if the client stalls.
func limitedBody(w http.ResponseWriter, r *request, limit int64) io.ReadCloser {
	body := deadlineReader{ReadCloser: r.Body, controller: http.NewResponseController(w)}
	return http.MaxBytesReader(w, body, limit)
}

// deadlineReader gives each read a deadline of its own, so that a slow body can take as long as it needs.
type deadlineReader struct {
	io.ReadCloser
	controller *http.ResponseController
}

func (r deadlineReader) Read(p []byte) (int, error) {
	_ = r.controller.SetReadDeadline(time.Now().Add(stallTimeout))
	n, err := r.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		_ = r.controller.SetReadDeadline(time.Time{}) // Left in place, it would end the request's context.
		return n, err
	}
	if err != nil {
		return n, fault.Usage("the body was cut short: %w", err)
	}
	return n, nil
}
