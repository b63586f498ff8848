package web

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/stream/distinct"
)

// countVisitors stores 90 minutes of made-up visits from 08:00, with none from 09:10 to 09:15.
func (s *site) countVisitors(table string) {
	var text strings.Builder
	random := rand.New(rand.NewPCG(1, 1))
	for minute := range 90 {
		for n := 0; n < 60+int(40*math.Sin(float64(minute)/9)) && minute/5 != 14; n++ {
			fmt.Fprintf(&text, "{\"uid\":%d,\"ts\":%d}\n", random.IntN(300), 1772352000+60*minute)
		}
	}
	must(distinct.Store(s.Context(), distinct.Job{
		DB:       s.DB,
		Runtime:  s.Runtime,
		Table:    table,
		Spec:     pipeline.Spec{Stdin: strings.NewReader(text.String()), Input: config.Input{Files: []string{"-"}}},
		Counting: config.Counting{Field: "uid", Time: "ts"},
	}))
}

func TestWindows(t *testing.T) {
	eachSite(t, "", func(s *site) {
		s.countVisitors("v")
		s.load("table=t", "sku\na\n")
		s.want(s.get("tables"), http.StatusOK, `"name":"v","view":true,"last_run":1,"every":"1m"`)
		s.want(s.get("tables/v/windows?limit=1"), http.StatusOK, `[{"window_start":"2026-03-01T09:29:00Z"`, `"more":true`)
		s.want(s.get("tables/v/windows?every=1h&before=2026-03-01T09:00:00Z"), http.StatusOK,
			`"window_end":"2026-03-01T09:00:00Z"`, `"distinct":300`, `"more":false`)
		s.want(s.get("tables/v/windows?every=all"), http.StatusOK, `"window_start":null`)
		s.want(s.get("tables/v/windows?every=90s"), http.StatusBadRequest, "cannot be made")
		s.want(s.get("tables/t/windows"), http.StatusBadRequest, "no distinct counts")
		s.want(s.get("tables/v/count"), http.StatusOK, `{"count":85}`)
	})
}
