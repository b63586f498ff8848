package printing

import (
	"context"
	"time"

	"github.com/loader/loader/internal/stream/kafka"
	"github.com/loader/loader/reader"
)

// CountTopic is Count with the rates. It reads the topic twice: with its stages, and then only to fetch it.
func CountTopic(ctx context.Context, job Job) (Report, error) {
	t, err := kafka.New(job.Files[0], job.Runtime.Remote)
	if err != nil {
		return Report{}, err
	}
	start := time.Now()
	report, err := Count(ctx, job)
	if err != nil {
		return report, err
	}
	report.DecodeRate = int64(float64(report.Read) / time.Since(start).Seconds())

	messages, start := 0, time.Now()
	err = t.Read(ctx, func(some []reader.Message) error {
		messages += len(some)
		return nil
	})
	report.FetchRate = int64(float64(messages) / time.Since(start).Seconds())
	return report, err
}
