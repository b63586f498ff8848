package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/loader/loader/internal/history"
	"github.com/loader/loader/internal/sink"
)

func (s *server) runs(w http.ResponseWriter, r *request) error {
	before, limit, runs := r.number("before"), r.limit(), []*history.Run{}
	if r.err != nil {
		return r.err
	}
	err := s.DB.Read(r.Context(), "", func(db sink.Snapshot) (err error) {
		runs, err = history.Runs(r.Context(), db, r.params.Get("table"), before, int64(limit))
		return err
	})
	if errors.Is(err, sink.ErrNoDatabase) {
		err = nil
	}
	return answer(w, map[string][]*history.Run{"runs": runs}, err)
}

func (s *server) onRun(h func(http.ResponseWriter, *request, sink.Querier, *history.Run) error) handler {
	return func(w http.ResponseWriter, r *request) error {
		number, err := strconv.ParseInt(r.path("run"), 10, 64)
		if err != nil {
			return fmt.Errorf("%w %q", history.ErrNoRun, r.path("run"))
		}
		return s.DB.Read(r.Context(), "", func(db sink.Snapshot) error {
			run, err := history.Get(r.Context(), db, number)
			if err != nil {
				return err
			}
			return h(w, r, db, run)
		})
	}
}

func showRun(w http.ResponseWriter, _ *request, _ sink.Querier, run *history.Run) error {
	return reply(w, http.StatusOK, run)
}

func changes(w http.ResponseWriter, r *request, db sink.Querier, run *history.Run) error {
	op, after, limit := slices.Index(history.OpNames[:], r.params.Get("op")), r.number("after"), r.limit()
	if op < 0 {
		r.misfit("op", "insert, update or delete")
	}
	if r.err != nil {
		return r.err
	}
	diffs, next, err := run.ChangesAfter(r.Context(), db, sink.Op(op), after, limit)
	return answer(w, struct {
		Changes []history.Diff `json:"changes"`
		Next    int64          `json:"next,omitempty"`
	}{diffs, next}, err)
}

func rejects(w http.ResponseWriter, r *request, db sink.Querier, run *history.Run) error {
	after, limit := r.number("after"), r.limit()
	if r.err != nil {
		return r.err
	}
	list, next, err := run.RejectsAfter(r.Context(), db, after, limit)
	return answer(w, struct {
		Rejects []history.Reject `json:"rejects"`
		Next    int64            `json:"next,omitempty"`
	}{list, next}, err)
}
