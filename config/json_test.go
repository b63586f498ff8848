package config_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/loader/loader/config"
)

func randomText(r *rand.Rand) string {
	pieces := []string{"a", "price", "=", " ", ",", `"`, `\`, "\t", "é", "<", "none", "5%"}
	text := ""
	for range r.IntN(4) {
		text += pieces[r.IntN(len(pieces))]
	}
	return text
}

func randomChar(r *rand.Rand) config.Char {
	c := config.Char(r.IntN(128))
	if c == '\n' || c == '\r' {
		return 0
	}
	return c
}

func randomLimit(r *rand.Rand) config.Limit {
	limits := []config.Limit{config.Rows(0), config.Rows(r.Int64()), config.Percent(0), config.Percent(100 * r.Float64())}
	return limits[r.IntN(len(limits))]
}

// randomize walks a value by reflection, so that the test covers a new setting without an edit.
func randomize(r *rand.Rand, v reflect.Value, depth int) {
	switch p := v.Addr().Interface().(type) {
	case *config.Size:
		*p = config.Size(r.IntN(4096)) << r.IntN(48)
	case *config.Duration:
		*p = config.Duration(r.Int64() >> r.IntN(63))
	case *config.Char:
		*p = randomChar(r)
	case *config.Limit:
		*p = randomLimit(r)
	default:
		randomizeByKind(r, v, depth)
	}
}

func randomizeByKind(r *rand.Rand, v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(r.Int64N(100) - 1)
	case reflect.String:
		v.SetString(randomText(r))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		randomize(r, v.Elem(), depth)
	case reflect.Slice:
		n := r.IntN(depth + 1)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			randomize(r, v.Index(i), depth-1)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("json") != "-" && r.IntN(4) > 0 {
				randomize(r, value, depth)
			}
		}
	}
}

func checkRoundTrip(t *testing.T, want config.Settings) {
	t.Helper()
	text, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	var got config.Settings
	if err := json.Unmarshal(text, &got); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s\n got %+v\nwant %+v", text, got, want)
	}
}

func TestRandomSettingsSurviveJSON(t *testing.T) {
	for seed := range uint64(500) {
		var settings config.Settings
		randomize(rand.New(rand.NewPCG(seed, 1)), reflect.ValueOf(&settings).Elem(), 3)
		checkRoundTrip(t, settings)
	}
}

func TestAwkwardSettingsSurviveJSON(t *testing.T) {
	renames := []config.Assignment{{Name: "a=b", Value: "c"}, {Name: "a", Value: "b=c"}, {Name: " a", Value: "b "}, {}}
	for _, settings := range []config.Settings{
		{},
		{Input: config.Input{Quote: new(config.Char), Escape: new(config.Char), Skip: new(0), Null: []string{}}},
		{Input: config.Input{Stages: []config.Stage{{Rename: renames}}}},
		{Target: config.Target{MaxRejects: config.Rows(0), MaxDeletes: config.Percent(0)}},
	} {
		checkRoundTrip(t, settings)
	}
}

func TestJSONLeavesOutFunctionsAndWhatIsNotSet(t *testing.T) {
	var settings config.Settings
	settings.Funcs = map[string]func(...string) (string, error){"f": nil}
	text, err := json.Marshal(settings)
	if err != nil || string(text) != "{}" {
		t.Errorf("got %s and %v", text, err)
	}
}

func TestJSONHasTheFieldsGoNames(t *testing.T) {
	const text = `{"Memory": "1.5GiB", "NoHeader": true, "Quote": "", "Funcs": null, "MaxDeletes": "5%",
		"Stages": [{"Map": ["total = a + b"]}, {"PartitionBy": {"Count": 2}}]}`
	stages := []config.Stage{
		{Map: []config.Assignment{{Name: "total", Value: "a + b"}}},
		{PartitionBy: &config.Partition{Count: 2}},
	}
	want := config.Settings{
		Tuning: config.Tuning{Memory: 3 << 29},
		Input:  config.Input{NoHeader: true, Quote: new(config.Char), Stages: stages},
		Target: config.Target{MaxDeletes: config.Percent(5)},
	}

	var got config.Settings
	if err := json.Unmarshal([]byte(text), &got); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestTextThatWouldBeMisreadIsNotWritten(t *testing.T) {
	if text, err := (config.Assignment{Name: "a=b", Value: "c"}).MarshalText(); err == nil {
		t.Errorf("got %q", text)
	}
	if text, err := config.Char(0xe9).MarshalText(); err == nil {
		t.Errorf("got %q", text)
	}
}
