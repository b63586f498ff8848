// Package watch finds the files that arrive for a job, in a folder or a bucket, and files them away afterwards.
package watch

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// Inbox is where a job's files arrive. Claim is for one goroutine at a time.
type Inbox interface {
	// Claim takes the files that are complete, and returns all that have been taken and not yet filed, in order.
	Claim(ctx context.Context) ([]Arrival, error)
	// Interval returns how often Claim should be called.
	Interval() time.Duration
	Close()
}

// Arrival is one coming of a file. The same name or content may come again, with another ID.
type Arrival struct {
	ID, Name string
	// Next is set if no earlier file has to be loaded first.
	Next bool
	Claimed
}

// Claimed is a file that has been taken.
type Claimed interface {
	// Source returns the file for reading. Intact then reports whether nobody has written to it since.
	Source() (_ reader.Source, intact func() bool, err error)
	// Waits reports whether it has yet to be filed, which another daemon may have done.
	Waits(ctx context.Context, q sink.Querier) (bool, error)
	// File moves it to the done or the failed folder, after its report, and returns where. It can be repeated after a crash.
	File(ctx context.Context, report []byte, done bool) (string, error)
}

const (
	// DefaultSettle is how long a file must stay as it is.
	DefaultSettle = 5 * time.Second
	idTime        = "20060102T150405.000000Z"
	reportEnding  = ".report.json"
	// maxName leaves room in a file's name for the ID and the report's ending.
	maxName = 200
)

func filedName(id, name string) string {
	return id + "_" + strings.ToValidUTF8(name[max(len(name)-maxName, 0):], "")
}

var filedPrefix = regexp.MustCompile(`^\d{8}T\d{6}\.\d{6}Z-[a-z0-9]+_`)

// ownName undoes filedName, for a file that was moved back to be tried again.
func ownName(name string) string { return filedPrefix.ReplaceAllString(name, "") }

// unfinished are the endings that programs give a file while they write it, and that of our reports.
var unfinished = []string{".part", ".partial", ".filepart", ".crdownload", ".tmp", "~", reportEnding}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, ownName(name))
	return matched && !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "~$") &&
		!slices.ContainsFunc(unfinished, func(ending string) bool {
			return strings.HasSuffix(name, ending) && !strings.HasSuffix(pattern, ending)
		})
}
