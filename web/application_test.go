package web

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/loader/loader/internal/daemon"
	"github.com/loader/loader/internal/testenv/testdb"
)

const relatedTables = `CREATE TABLE parents (id INTEGER PRIMARY KEY);
	CREATE TABLE children (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES parents, shop TEXT, active INTEGER)`

const relatedJobs = "jobs: {kids: {table: children, scope: shop=x}, folks: {table: parents}}"

func TestConsoleLoadsRelatedFilesAndScopes(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		db = db.Apart(t)
		db.Exec(t, relatedTables)
		b := newSite(t, db, relatedJobs).browse()
		stored := func() string { return fmt.Sprint(db.Rows(t, "SELECT id, shop, active FROM children ORDER BY 1")) }

		b.open("/upload")
		b.choose("children.csv", "id,parent\n1,1\n", "parents.csv", "id\n1\n")
		b.see("load parents, children, all or nothing", "Apply 2 changes")
		b.click("#apply")
		b.see("Run 1", "In the order of writing", "children.csv")

		b.open("/upload")
		b.choose("kids.csv", "id,parent\n2,2\n3,2\n", "folks.csv", "id\n2\n")
		b.see("children (shop=x)", "Apply 3 changes")
		b.click("#apply")
		b.see("Run 2", "committed")

		b.open("/upload")
		b.click("summary")
		b.enter("#table", "children")
		b.enter("#mode", "s")
		b.enter("#scope", "shop=x")
		b.enter("#on-missing", "active=0")
		b.enter("#check", "id in [2, 3]"+kb.Enter+"parent > 0")
		b.choose("next.csv", "id,parent\n2,2\n4,2\n")
		b.see("sync into children (shop=x)", "Retired", "check id in [2, 3] is false", "Apply 1 change")
		b.click("#apply")
		b.see("Run 3", "committed")
		b.same(stored(), `[1 NULL NULL 2 "x" NULL 3 "x" 0]`)

		for _, run := range []string{"3", "2"} {
			b.open("/runs/" + run)
			b.see("Run " + run)
			b.click("#undo")
			b.until("document.querySelector('#confirm')?.disabled === false")
			b.click("#confirm")
			b.see("Undo of run " + run)
		}
		b.same(stored(), "[1 NULL NULL]")
	})
}

func TestARunOfSeveralTablesIsPagedAsOne(t *testing.T) {
	eachSite(t, "", func(s *site) {
		loadBoth := func(text string) {
			query := "runs?each=true"
			for _, name := range []string{"a.csv", "b.csv"} {
				query += "&upload=" + decoded[daemon.Upload](s, s.post("uploads?name="+name, text), http.StatusCreated).ID
			}
			s.same(s.await(s.post(query, ""), daemon.Done).Report.Error, "")
		}
		loadBoth("sku,n\nx,1\ny,1\n")
		loadBoth("sku,n\nx,2\ny,2\nz,bad\nw,bad\n")

		var changes, rejects []string
		for after := int64(0); after > 0 || changes == nil; {
			page := decoded[changesBody](s, s.get(fmt.Sprint("runs/2/changes?limit=1&after=", after)), http.StatusOK)
			changes = append(changes, page.Changes[0].Table)
			after = page.Next
		}
		for after := int64(0); after > 0 || rejects == nil; {
			page := decoded[rejectsBody](s, s.get(fmt.Sprint("runs/2/rejects?limit=1&after=", after)), http.StatusOK)
			rejects = append(rejects, page.Rejects[0].File)
			after = page.Next
		}
		s.same(fmt.Sprint(changes, rejects), "[a a b b] [a.csv a.csv b.csv b.csv]")
		s.want(s.get("runs?limit=1"), http.StatusOK, `"table":"a, b"`, `"updated":4`)
		s.want(s.post("runs?job=a&job=b", "x"), http.StatusBadRequest, "one upload each")
		s.want(s.post("runs?table=t&after-sql=x", "x"), http.StatusBadRequest, "no parameter")
	})
}
