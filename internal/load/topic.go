package load

import (
	"context"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/stream"
)

// RunBatch runs the job on one batch of its topic.
func RunBatch(ctx context.Context, job Job, b stream.Batch) (*catalog.Report, error) {
	job.Input, job.Sources = b.Input(job.Input)
	job.Hooks = b.Hooks
	job.isBatch = true
	return Run(ctx, job)
}

// CheckTopic is Check for a job whose batches go to RunBatch. It returns the name of the job's table.
func CheckTopic(job Job) (string, error) {
	if err := Check(job); err != nil {
		return "", err
	}
	return catalog.TableName(job.Table, job.Files[0])
}
