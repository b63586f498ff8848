package stream

import (
	"regexp"
	"time"
)

// Notes keeps a stream from saying the same thing after every batch. Its zero value is ready.
type Notes struct {
	said  map[string]bool
	since time.Time
}

var leadingCount = regexp.MustCompile(`^[0-9,]+ of`)

// Fresh returns the notes that have not been seen for some minutes, but for the count that they may start with.
func (n *Notes) Fresh(notes []string) (fresh []string) {
	if time.Since(n.since) > 10*time.Minute {
		n.said, n.since = map[string]bool{}, time.Now()
	}
	for _, note := range notes {
		if gist := leadingCount.ReplaceAllString(note, ""); !n.said[gist] {
			n.said[gist], fresh = true, append(fresh, note)
		}
	}
	return fresh
}
