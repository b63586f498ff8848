package web

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/loader/loader/internal/testenv/testdb"
)

var screenshots = flag.String("screenshots", "", "save a picture of each page in this `folder`")

const shop = `jobs:
  catalogue:
    table: products
    mode: sync
    views: [{name: by_category, group-by: [category], columns: {products: count, stock: sum(stock)}}]
`

// catalogue makes up a supplier's feed, which changes a little each day.
func catalogue(day int) string {
	kinds := []string{"Kettle", "Frying pan", "Bread board", "Teapot", "Colander", "Stockpot", "Whisk"}
	finishes := []string{"steel", "copper", "enamel", "cast iron", "oak"}
	text := []byte("sku,name,category,price,stock,updated\n")
	for i := range 1200 + day*day {
		random := rand.New(rand.NewPCG(uint64(i), 0))
		kind := kinds[random.IntN(1+random.IntN(len(kinds)))]
		cents := 500 + random.IntN(9000)
		updated := 1
		for d := 2; d <= day; d++ {
			if random.IntN(20+d*37%50) == 0 {
				cents += random.IntN(400) - 150
				updated = d
			}
		}
		price := fmt.Sprintf("%d.%02d", cents/100, cents%100)
		if day%3 == 0 && i%150 == day {
			price = "on request"
		}
		name := kind + ", " + finishes[i%len(finishes)]
		category := strings.ToLower(kind) + "s"
		if isOnSale := i%97 >= day/2; isOnSale {
			text = fmt.Appendf(text, "KW-%05d,%q,%s,%s,%d,2026-03-%02d\n", i, name, category, price, i*7%240, updated)
		}
	}
	return string(text)
}

// check waits for a page's counts, and then sees that it fits each kind of screen.
func (b *browser) check(name string) {
	b.Helper()
	b.until(`!/…\t|Counting/.test(document.querySelector('main').innerText)`)
	screens := []struct {
		name, scheme string
		width        int64
	}{
		{"narrow", "light", 360},
		{"dark", "dark", 1200},
		{"wide", "light", 1200},
	}
	for _, screen := range screens {
		scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}}
		must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme}))
		b.act(chromedp.EmulateViewport(screen.width, 760))
		if b.eval("document.documentElement.scrollWidth > innerWidth") == "true" {
			b.Errorf("the page %s does not fit a %s screen", name, screen.name)
		}
		if *screenshots != "" {
			b.saveScreenshot(name + "-" + screen.name + ".png")
		}
	}
}

func (b *browser) saveScreenshot(name string) {
	b.Helper()
	picture := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))
	if err := os.WriteFile(filepath.Join(*screenshots, name), picture, 0o644); err != nil {
		b.Fatal(err)
	}
}

func TestEveryPageFitsAPhone(t *testing.T) {
	b := newSite(t, testdb.New(t, testdb.SQLite), shop).browse()
	visit := func(name, hash, text string) {
		t.Helper()
		b.open(hash)
		b.see(text)
		b.check(name)
	}
	visit("empty", "/", "Nothing")
	for day := 1; day <= 12; day++ {
		b.load(fmt.Sprintf("job=catalogue&name=catalogue-03-%02d.csv", day), catalogue(day))
	}
	visit("overview", "/", "Recent runs")
	visit("table", "/tables/products?column=price&op=gt&value=20", "Next")
	visit("view", "/tables/by_category", "kettles")
	visit("groups", "/tables/products/groups?by=category&function=sum&of=stock", "kettles")
	lastChanged := b.page("tables/products/rows?sort=_run&desc=true&column=_line&op=lt&value=900").IDs[0]
	visit("row", "/tables/products/row?id="+lastChanged, "History")
	visit("runs", "/runs", "History")
	visit("missing", "/tables/none", "Not found")
	visit("run", "/runs/12", "Stages")
	b.click("#undo")
	b.until("document.querySelector('#confirm')?.disabled === false")
	b.check("undo")
	b.countVisitors("visitors")
	visit("windows", "/tables/visitors/windows", "2026-03-01 09:29")
	if got := b.eval("document.querySelectorAll('.series i').length"); got != "55" {
		t.Errorf("the chart has %s bars", got)
	}
	visit("hours", "/tables/visitors/windows?every=1h", "2026-03-01 08:00")
	visit("upload", "/upload", "Choose files")
	b.choose("catalogue-03-15.csv", catalogue(15))
	b.see("Dry run: nothing")
	b.check("preview")
	visit("sql", "/sql", "Start from a table")
	b.click("#result button:last-child")
	b.see("20 rows")
	b.check("answer")
}
