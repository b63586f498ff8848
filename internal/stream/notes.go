package stream

import (
	"regexp"
	"time"
)

// Notes keeps a stream from saying the same thing after every batch. Its zero value is ready.
type Notes struct {
	seen  map[string]bool
	since time.Time
}

// repeatNotesAfter is how often the notes that have been seen are forgotten.
const repeatNotesAfter = 10 * time.Minute

var leadingCount = regexp.MustCompile(`^[0-9,]+ of`)

// Fresh returns the notes that have not been seen lately. Notes that differ only in a leading count are the same.
func (n *Notes) Fresh(notes []string) []string {
	if time.Since(n.since) > repeatNotesAfter {
		n.seen = map[string]bool{}
		n.since = time.Now()
	}
	var fresh []string
	for _, note := range notes {
		key := leadingCount.ReplaceAllString(note, "")
		if !n.seen[key] {
			n.seen[key] = true
			fresh = append(fresh, note)
		}
	}
	return fresh
}
