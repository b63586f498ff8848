package web

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/loader/loader/internal/platform/fault"
)

// request reads a request's parameters. Its first error sticks.
type request struct {
	*http.Request
	params url.Values
	err    error
}

type handler func(http.ResponseWriter, *request) error

// handle turns down any parameter that is not listed: a misspelt dry-run must not be a real run.
func (s *server) handle(h handler, allowed ...string) http.HandlerFunc {
	allowed = slices.Clone(allowed)
	return func(w http.ResponseWriter, r *http.Request) {
		params, err := url.ParseQuery(r.URL.RawQuery)
		if err != nil {
			err = fault.Usage("the query string is malformed: %w", err)
		}
		for _, name := range slices.Sorted(maps.Keys(params)) {
			if !slices.Contains(allowed, name) && strings.HasPrefix(r.URL.Path, "/api/") {
				err = fault.Usage("there is no parameter %q here (there are: %s)", name, strings.Join(allowed, ", "))
			}
		}
		out := &response{ResponseWriter: w}
		if err == nil {
			err = h(out, &request{Request: r, params: params})
		}
		if err != nil {
			s.fail(out, r, err)
		}
	}
}

// inTurn makes a handler wait for a connection to the database.
func inTurn(turns chan struct{}, h handler) handler {
	return func(w http.ResponseWriter, r *request) error {
		select {
		case turns <- struct{}{}:
			defer func() { <-turns }()
			return h(w, r)
		case <-r.Context().Done():
			return context.Cause(r.Context())
		}
	}
}

// read is handle for a request that reads the database, within the time limit.
func (s *server) read(h handler, allowed ...string) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *request) error {
		limit := time.Duration(s.QueryTimeout)
		ctx, cancel := context.WithTimeoutCause(r.Context(), limit, statusError{http.StatusServiceUnavailable, "the database took over " + limit.String() + " (see --query-timeout)"})
		defer cancel()
		r.Request = r.WithContext(ctx)
		return inTurn(s.reads, h)(w, r)
	}, allowed...)
}

// path returns a part of the path. Chi leaves it escaped if the path has an escaped slash or the like.
func (r *request) path(name string) string {
	text := chi.URLParam(r.Request, name)
	if unescaped, err := url.PathUnescape(text); err == nil && r.URL.RawPath != "" {
		return unescaped
	}
	return text
}

func (r *request) misfit(name, want string) {
	if r.err == nil {
		r.err = fault.Usage("%s must be %s", name, want)
	}
}

func (r *request) number(name string) int64 {
	if !r.params.Has(name) {
		return 0
	}
	n, err := strconv.ParseInt(r.params.Get(name), 10, 64)
	if err != nil || n < 0 {
		r.misfit(name, "a whole number")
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
		r.misfit("limit", "from 1 to "+strconv.Itoa(maxLimit))
	}
	return int(n)
}

func (r *request) flag(name string) bool {
	set, err := strconv.ParseBool(r.params.Get(name))
	if err != nil && r.params.Has(name) {
		r.misfit(name, "true or false")
	}
	return set
}
