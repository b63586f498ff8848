package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/testenv/testdb"
)

const mountedToken = "a-token-for-tests"

// mount serves a Server at /tools/loader. The site's URL is that of the program, with no prefix.
func mount(t *testing.T) (*site, *Server) {
	db := testdb.New(t, testdb.SQLite)
	var settings config.Settings
	settings.DB = db.URL
	settings.Token = mountedToken
	server := must(New(t.Context(), Options{Settings: settings, Prefix: "/tools/loader/", Log: testLog(t)}))
	program := httptest.NewServer(server)
	t.Cleanup(func() {
		program.Close()
		_ = server.Close()
	})
	return &site{T: t, db: db, url: program.URL}, server
}

func TestNewRefusesBadOptions(t *testing.T) {
	cases := []struct{ token, prefix, want string }{
		{"", "", "a token is needed"},
		{"short", "", "12"},
		{mountedToken, "loader", "the prefix"},
		{mountedToken, "/a b", "the prefix"},
		{mountedToken, "/a/../b", "the prefix"},
	}
	for _, c := range cases {
		options := Options{Prefix: c.prefix}
		options.Settings.Token = c.token
		if _, err := New(t.Context(), options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: the error is %v", c, err)
		}
	}
}

func TestAServerKeepsToItsPrefix(t *testing.T) {
	s, _ := mount(t)
	const api = "/tools/loader/api/v1/"
	s.want(s.get("/tools/loader"), http.StatusOK, "<title>")
	s.want(s.get("/tools/loader/assets/app.js"), http.StatusOK)
	s.want(s.get("/assets/app.js"), http.StatusNotFound)
	s.want(s.get(api+"tables"), http.StatusUnauthorized)

	session := s.do("POST", api+"session", nil, "Authorization", "Bearer "+mountedToken)
	cookie := must(http.ParseSetCookie(session.header.Get("Set-Cookie")))
	s.same(cookie.Path, "/tools/loader/")
	signedIn := []string{"Cookie", cookie.Name + "=" + cookie.Value}

	accepted := s.do("POST", api+"runs?table=t", strings.NewReader("sku\na\n"), signedIn...)
	submission := decoded[submissionBody](s, accepted, http.StatusAccepted)
	s.same(submission.URL, api+"submissions/"+submission.ID)
	s.same(accepted.header.Get("Location"), submission.URL)
	s.want(s.do("GET", submission.URL, nil, signedIn...), http.StatusOK)
}

func TestTheConsoleWorksUnderAPrefix(t *testing.T) {
	s, _ := mount(t)
	s.url += "/tools/loader"
	b := s.browse()
	b.open("token=" + mountedToken)
	b.see("Nothing has been loaded yet")
	b.click("main a.primary")
	b.choose("stock.csv", stock)
	b.see("Apply 4 changes")
	b.click("#apply")
	b.see("Run 1", "committed")

	b.click(`main a[href="#/tables/stock"]`)
	b.see("4 rows")
	export := b.eval(`document.querySelector('a[href*="/export"]').pathname`)
	b.same(export, "/tools/loader/api/v1/tables/stock/export")
}

func TestAClosedServerRefusesRequests(t *testing.T) {
	s, server := mount(t)
	s.want(s.get("/tools/loader/readyz"), http.StatusOK)
	for range 2 {
		if err := server.Close(); err != nil {
			t.Fatal(err)
		}
		s.want(s.get("/tools/loader/healthz"), http.StatusServiceUnavailable, "stopping")
	}
}
