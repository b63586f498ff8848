package web

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/web/internal/browse"
)

const maxStatementBytes = 1 << 20

// query runs a statement from the console's SQL page.
func (a *api) query(w http.ResponseWriter, r *request) error {
	var body struct {
		SQL string `json:"sql"`
	}
	if err := json.NewDecoder(limitedBody(w, r, maxStatementBytes)).Decode(&body); err != nil {
		return fault.Usage(`the body must be JSON, as in {"sql": "SELECT 1"}: %w`, err)
	}

	timeout := time.Duration(a.daemon.QueryTimeout)
	result, err := browse.RunStatement(r.Context(), a.daemon.ConsoleDB, body.SQL, a.daemon.QueryRows, timeout)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, result)
}
