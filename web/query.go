package web

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/web/internal/browse"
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
