package web

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/loader/loader/internal/browse"
	"github.com/loader/loader/internal/fault"
)

const maxStatement = 1 << 20

func (s *server) query(w http.ResponseWriter, r *request) error {
	var body struct {
		SQL string `json:"sql"`
	}
	if err := json.NewDecoder(limitedBody(w, r, maxStatement)).Decode(&body); err != nil {
		return fault.Usage(`the body must be JSON, as in {"sql": "SELECT 1"}: %w`, err)
	}
	found, err := browse.Ask(r.Context(), s.ConsoleDB, body.SQL, s.QueryRows, time.Duration(s.QueryTimeout))
	return answer(w, found, err)
}
