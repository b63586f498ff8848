package web

import (
	"math"
	"net/http"
	"time"

	"github.com/loader/loader/internal/stream/distinct"
)

type window struct {
	Start     *string `json:"window_start"`
	End       *string `json:"window_end"`
	Events    int64   `json:"events"`
	Distinct  int64   `json:"distinct"`
	Late      int64   `json:"late"`
	Saturated bool    `json:"saturated"`
	Open      bool    `json:"open"`
}

func (s *server) windows(w http.ResponseWriter, r *request) error {
	before, limit := int64(math.MaxInt64), r.limit()
	if text := r.params.Get("before"); text != "" {
		at, err := time.Parse(time.RFC3339, text)
		if before = at.Unix(); err != nil {
			r.misfit("before", "a time in RFC 3339")
		}
	}
	if r.err != nil {
		return r.err
	}
	return distinct.Open(r.Context(), s.DB, r.path("table"), r.params.Get("every"), func(stored *distinct.Stored) error {
		found, more, err := stored.Latest(r.Context(), before, limit)
		list := []window{}
		for _, f := range found {
			start, end := f.Bounds()
			list = append(list, window{start, end, f.Events, f.Distinct, f.Late, f.Saturated, f.Open})
		}
		return answer(w, struct {
			Field   string   `json:"field"`
			Algo    string   `json:"algo"`
			Every   string   `json:"every"`
			Lengths []string `json:"lengths"`
			Windows []window `json:"windows"`
			More    bool     `json:"more"`
		}{stored.Field, stored.Algo, stored.Length.String(), stored.Lengths(), list, more}, err)
	})
}
