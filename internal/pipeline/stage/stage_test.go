package stage_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/pipeline/stage"
	"github.com/loader/loader/internal/pipeline/stage/gofunc"
	"github.com/loader/loader/internal/pipeline/stage/join"
	"github.com/loader/loader/internal/platform/fault"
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

// typedInput reads CSV whose columns have these types.
func typedInput(text string, types ...batcher.Type) pipeline.Spec {
	return pipeline.Spec{
		Input:    config.Input{Files: []string{"-"}},
		Stdin:    strings.NewReader(text),
		GoStages: []pipeline.Stage{typedFormat(types)},
	}
}

// boundTypes runs a pipeline, and lists its fields as a load would see them.
func boundTypes(t *testing.T, spec pipeline.Spec) string {
	t.Helper()
	runtime, err := resource.NewRuntime(config.Tuning{BatchSize: 1}, config.Remote{})
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.Close()
	graph := runtime.NewGraph()
	defer graph.Close()

	p, err := pipeline.New(graph, runtime, spec, pipeline.Options{Typed: true})
	if err != nil {
		t.Fatal(err)
	}
	layout := p.NewLayout()
	if err := layout.Align(p.Rows).Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	var fields []string
	for _, f := range layout.Fields() {
		fields = append(fields, f.Name+":"+string(f.Type))
	}
	return strings.Join(fields, " ")
}

func TestStagesCarryTypesAlong(t *testing.T) {
	configured := func(settings config.Stage) pipeline.Stage {
		s, err := stage.FromConfig(settings)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	assign := func(name, value string) []config.Assignment { return []config.Assignment{{Name: name, Value: value}} }
	joinWith := func(matches int, declared ...string) pipeline.Stage {
		text := "day,k,n\n" + strings.Repeat("2024-01-02,a,1\n", matches)
		side := typedInput(text, batcher.TypeDate, batcher.TypeText, batcher.TypeInteger)
		side.Column = declared
		return join.Stage{Side: side, On: []string{"k"}, Type: config.LeftJoin}
	}
	setCells := gofunc.Stage(func(row *gofunc.Row) error {
		row.Set("n", "7")
		row.Set("x", "8")
		return nil
	})

	const unchanged = "k:text n:decimal flag:boolean"
	cases := []struct {
		name  string
		stage pipeline.Stage
		want  string
	}{
		{name: "filter", stage: configured(config.Stage{Filter: "n > 1"}), want: unchanged},
		{name: "sort", stage: configured(config.Stage{Sort: []string{"n"}}), want: unchanged},
		{
			name:  "partition",
			stage: configured(config.Stage{PartitionBy: &config.Partition{Columns: []string{"k"}}}),
			want:  unchanged,
		},
		{name: "rename", stage: configured(config.Stage{Rename: assign("n", "m")}), want: "k:text m:decimal flag:boolean"},
		{name: "drop", stage: configured(config.Stage{Drop: []string{"n"}}), want: "k:text flag:boolean"},
		{name: "new column", stage: configured(config.Stage{Map: assign("x", "n")}), want: unchanged + " x:"},
		{name: "changed column", stage: configured(config.Stage{Map: assign("n", "n / 3")}), want: "k:text n: flag:boolean"},
		{name: "Go function", stage: setCells, want: "k:text n: flag:boolean x:"},
		{name: "broadcast join", stage: joinWith(1), want: unchanged + " day:date n_2:integer"},
		{name: "merged join", stage: joinWith(20), want: unchanged + " day:date n_2:integer"},
		{name: "join that converts", stage: joinWith(1, "n:text"), want: unchanged + " day:date n_2:"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			spec := typedInput("k,n,flag\na,1,true\nb,2,false\n", batcher.TypeText, batcher.TypeDecimal, batcher.TypeBoolean)
			spec.GoStages = append(spec.GoStages, c.stage)
			if got := boundTypes(t, spec); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestEveryFieldOfAConfigsStageIsRegistered(t *testing.T) {
	for field := range reflect.TypeFor[config.Stage]().Fields() {
		var settings config.Stage
		value := reflect.ValueOf(&settings).Elem().FieldByIndex(field.Index)
		switch field.Type.Kind() {
		case reflect.String:
			value.SetString("x")
		case reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		default:
			value.Set(reflect.New(field.Type.Elem()))
		}
		// A lookup is known, and is left to a load.
		if _, err := stage.FromConfig(settings); err != nil && !fault.IsUsage(err) {
			t.Errorf("%s: %v", field.Name, err)
		}
	}
}
