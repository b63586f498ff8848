package main

import "fmt"

// scope times one supplier's sync of a hundredth of a table, beside a reload of a whole table of that size.
func (b *bench) scope() {
	few := *rows / 100
	scopeOf := func(supplier string) []string {
		return []string{"--key", "supplier,sku", "--mode", "sync", "--scope", "supplier=" + supplier}
	}
	b.repeat(func(s *series) {
		b.reset()
		b.load(b.feed(*rows, 1), 0)
		whole := b.load(b.feed(*rows, 2), 0)

		b.reset()
		b.load(b.feed(*rows-few, 1), 0, scopeOf("others")...)
		b.load(b.feed(few, 1), 0, scopeOf("acme")...)
		scoped := b.load(b.feed(few, 2), 0, scopeOf("acme")...)
		s.add("whole reload, seconds", whole.seconds)
		s.add("scoped sync, seconds", scoped.seconds)
		s.add("scoped / whole", scoped.seconds/whole.seconds)
	})
}

// shelves has a row for each stock that a feed can give.
const shelves = `CREATE TABLE shelves (id integer PRIMARY KEY, stock integer NOT NULL UNIQUE);
	WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 9999)
	INSERT INTO shelves SELECT i + 1, i FROM n`

// rules times two days with two checks and a lookup, which every row passes, beside the same days without them.
func (b *bench) rules() {
	twoDays := func(flags ...string) []cost {
		b.reset()
		b.sql(shelves)
		return []cost{b.load(b.feed(*rows, 1), 0, flags...), b.load(b.feed(*rows, 2), 0, flags...)}
	}
	b.repeat(func(s *series) {
		plain := twoDays()
		ruled := twoDays(
			"--check", "price > 0",
			"--check", "abs(price - old.price) < 1000",
			"--lookup", "shelf_id=shelves.id", "--on", "stock=stock",
		)
		for day := range plain {
			s.add(fmt.Sprint(dayNames[day], ": plain, seconds"), plain[day].seconds)
			s.add(fmt.Sprint(dayNames[day], ": with rules / plain"), ruled[day].seconds/plain[day].seconds)
		}
	})
}
