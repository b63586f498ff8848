package watch

import (
	"path"
	"regexp"
	"strings"
)

const (
	// idTime is the layout of the time with which an arrival's ID starts, so that IDs sort in order of arrival.
	idTime       = "20060102T150405.000000Z"
	reportEnding = ".report.json"
	// maxName leaves room in an archived file's name for the ID and the report's ending.
	maxName = 200
)

// archivedName keeps the end of a name that is too long, since that has the extension.
func archivedName(id, name string) string {
	if len(name) > maxName {
		name = name[len(name)-maxName:]
	}
	return id + "_" + strings.ToValidUTF8(name, "")
}

var archivedPrefix = regexp.MustCompile(`^\d{8}T\d{6}\.\d{6}Z-[a-z0-9]+_`)

// originalName undoes archivedName, for a file that was moved back to be tried again.
func originalName(name string) string { return archivedPrefix.ReplaceAllString(name, "") }

// ignoredEndings are those that programs give a file while they write it, and that of our reports.
var ignoredEndings = []string{".part", ".partial", ".filepart", ".crdownload", ".tmp", "~", reportEnding}

// matches reports whether a file is one to be loaded. Hidden files and office programs' lock files never are, and a
// file with an ignored ending is only if the pattern has that ending too.
func matches(pattern, name string) bool {
	if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") {
		return false
	}
	for _, ending := range ignoredEndings {
		if strings.HasSuffix(name, ending) && !strings.HasSuffix(pattern, ending) {
			return false
		}
	}
	matched, _ := path.Match(pattern, originalName(name))
	return matched
}
