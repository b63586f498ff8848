package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/sink"
)

func (s *server) runs(w http.ResponseWriter, r *request) error {
	before, limit, runs := r.number("before"), r.limit(), []*catalog.Run{}
	if r.err != nil {
		return r.err
	}
	err := s.DB.Read(r.Context(), "", func(db sink.Snapshot) (err error) {
		runs, err = catalog.Runs(r.Context(), db, r.params.Get("table"), before, int64(limit))
		return err
	})
	if errors.Is(err, sink.ErrNoDatabase) {
		err = nil
	}
	return answer(w, map[string][]*catalog.Run{"runs": runs}, err)
}

func (s *server) onRun(h func(http.ResponseWriter, *request, sink.Querier, *catalog.Run) error) handler {
	return func(w http.ResponseWriter, r *request) error {
		number, err := strconv.ParseInt(r.path("run"), 10, 64)
		if err != nil {
			return fmt.Errorf("%w %q", catalog.ErrNoRun, r.path("run"))
		}
		return s.DB.Read(r.Context(), "", func(db sink.Snapshot) error {
			run, err := catalog.Get(r.Context(), db, number)
			if err != nil {
				return err
			}
			return h(w, r, db, run)
		})
	}
}

func showRun(w http.ResponseWriter, _ *request, _ sink.Querier, run *catalog.Run) error {
	return reply(w, http.StatusOK, run)
}

func changes(w http.ResponseWriter, r *request, db sink.Querier, run *catalog.Run) error {
	op, after, limit := slices.Index(catalog.OpNames[:], r.params.Get("op")), r.number("after"), r.limit()
	if op < 0 {
		r.misfit("op", "insert, update or delete")
	}
	if r.err != nil {
		return r.err
	}
	diffs, next, err := run.ChangesAfter(r.Context(), db, sink.Op(op), after, limit)
	return answer(w, struct {
		Changes []catalog.Diff `json:"changes"`
		Next    int64          `json:"next,omitempty"`
	}{diffs, next}, err)
}

func rejects(w http.ResponseWriter, r *request, db sink.Querier, run *catalog.Run) error {
	after, limit := r.number("after"), r.limit()
	if r.err != nil {
		return r.err
	}
	list, next, err := run.RejectsAfter(r.Context(), db, after, limit)
	return answer(w, struct {
		Rejects []pipeline.Reject `json:"rejects"`
		Next    int64             `json:"next,omitempty"`
	}{list, next}, err)
}
