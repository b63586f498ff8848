package inspect

import (
	"slices"
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
)

// typedFormat gives the columns types, as a format that has them does.
type typedFormat []batcher.Type

func (f typedFormat) AddTo(p *pipeline.Pipeline) error {
	p.Map("set types", func(b *batcher.Batch) (*batcher.Batch, error) {
		b.Schema = pipeline.CloneSchema(b.Schema)
		b.Schema.Types = f
		return b, nil
	})
	return nil
}

func TestAFormatsTypesCountUnlessOneIsDeclared(t *testing.T) {
	runtime, err := resource.NewRuntime(config.Tuning{}, config.Remote{})
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.Close()

	job := Job{Runtime: runtime}
	job.Files = []string{"-"}
	job.Stdin = strings.NewReader("sku,typed,declared,untyped\n1,2,3,4\n5,6,7,8\n")
	job.Column = []string{"declared:integer"}
	job.GoStages = []pipeline.Stage{typedFormat{batcher.TypeText, batcher.TypeDecimal, batcher.TypeText, ""}}
	report, err := Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}

	var got []batcher.Type
	for _, c := range report.Columns {
		got = append(got, c.Type)
	}
	want := []batcher.Type{batcher.TypeText, batcher.TypeDecimal, batcher.TypeInteger, batcher.TypeInteger}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
