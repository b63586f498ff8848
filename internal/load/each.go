package load

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/reader/formats"
)

// splitEach replaces each job that has Each set with one for each table that its files name. It returns notes.
func splitEach(given []Job) (jobs []Job, notes []string, err error) {
	for _, job := range given {
		if !job.Each {
			jobs = append(jobs, job)
			continue
		}
		files, skipped, err := listFiles(job)
		if err != nil {
			return nil, nil, err
		}
		if skipped != nil {
			notes = append(notes, "--each takes only data files from a folder, and left out "+columns.Quoted(skipped))
		}
		split, err := byTable(job, files)
		if err != nil {
			return nil, nil, err
		}
		jobs = append(jobs, split...)
	}
	if len(jobs) == 0 {
		return nil, nil, fault.Usage("there are no data files to load")
	}
	return jobs, notes, nil
}

// listFiles returns a job's files, with the data files of each folder in that folder's place.
func listFiles(job Job) (files, skipped []string, err error) {
	for _, name := range job.Files {
		if config.IsTopic(name) {
			return nil, nil, fault.Usage("--each is for files and folders, and a topic is neither")
		}
		if job.Sources[name] != nil || !isFolder(name) {
			files = append(files, name)
			continue
		}
		entries, err := os.ReadDir(name)
		if err != nil {
			return nil, nil, err
		}
		for _, entry := range entries {
			path := filepath.Join(name, entry.Name())
			_, extension := reader.SplitName(path)
			switch {
			case strings.HasPrefix(entry.Name(), ".") || isFolder(path):
			case slices.Contains(formats.Extensions(), extension):
				files = append(files, path)
			default:
				skipped = append(skipped, entry.Name())
			}
		}
	}
	return files, skipped, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// byTable returns a job for each table that the files name.
func byTable(job Job, files []string) ([]Job, error) {
	var jobs []Job
	for _, file := range files {
		table, err := catalog.TableName("", file)
		if err != nil {
			return nil, fault.Usage("--each cannot name a table after %s", file)
		}
		i := slices.IndexFunc(jobs, func(other Job) bool { return other.Table == table })
		if i < 0 {
			part := job
			part.Each = false
			part.Table = table
			part.Files = nil
			i = len(jobs)
			jobs = append(jobs, part)
		}
		jobs[i].Files = append(jobs[i].Files, file)
	}
	return jobs, nil
}
