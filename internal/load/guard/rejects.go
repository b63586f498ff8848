package guard

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/platform/fault"
)

// File is the counts of one file.
type File struct {
	Name           string
	Read, Rejected int64
}

// CheckRejects refuses a run with too many rejects. Counts only rise, so it can be asked at any time.
func CheckRejects(limit config.Limit, files []File) error {
	var read, rejected int64
	for _, f := range files {
		read += f.Read
		rejected += f.Rejected
	}
	share := fmt.Sprintf("%s of %s rejected", humanize.Comma(rejected), rows(read))

	if limit.IsSet() {
		if limit.Exceeded(rejected, read) {
			return fault.Refused("%s, which is over --max-rejects %s", share, limit)
		}
		return nil
	}
	for _, f := range files {
		if f.Read > 0 && f.Rejected == f.Read {
			return fault.Refused("every row of %s was rejected (use --max-rejects to allow that)", f.Name)
		}
	}
	if rejected > freeRows && 100*rejected > rejectPercent*read {
		return fault.Refused("%s, which is over %d%% (use --max-rejects to allow more)", share, rejectPercent)
	}
	return nil
}
