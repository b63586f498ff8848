package configfile

import (
	"reflect"
	"strings"
	"testing"

	"github.com/loader/loader/config"
)

func TestVariablesAreExpandedInValuesButNotInCode(t *testing.T) {
	t.Setenv("NAME", "shop")
	t.Setenv("SIZE", "64")
	t.Setenv("KEYS", "a,b")
	t.Setenv("EMPTY", "")
	t.Setenv("AWKWARD", "x: [1, ${NAME} #'\"\nforce: true")
	got, err := load(t, `
db: ${NAME}.db
memory: ${SIZE}MB
jobs:
  filter:
    batch-size: ${SIZE}
    skip: ${SIZE}
    table: ${NAME}_${NAME}${EMPTY}
    key: ${KEYS}
    null: ["${KEYS}", "$${NAME}", $NAME, a$$b, "${AWKWARD}"]
    stages:
      - filter: a == "${UNSET}"
      - map: {b: '"$${NAME}"'}
      - rename: {sql: "${NAME}"}
      - partition-by: {columns: ["${NAME}"]}
      - join: {file: "${NAME}.csv", on: a, stages: [{filter: '"${NAME}" != ""'}]}
    views:
      - name: ${NAME}_view
        sql: SELECT '${NAME}'
`, "")
	joined := config.Input{Stages: []config.Stage{{Filter: `"${NAME}" != ""`}}}
	want := config.Settings{
		DB:     "etc/shop.db",
		Tuning: config.Tuning{Memory: 64 << 20, BatchSize: 64},
		Target: config.Target{
			Table: "shop_shop",
			Key:   []string{"a", "b"},
			Views: []config.View{{Name: "shop_view", SQL: "SELECT '${NAME}'"}},
		},
		Input: config.Input{
			Skip: new(64),
			Null: []string{"a,b", "${NAME}", "$NAME", "a$$b", "x: [1, ${NAME} #'\"\nforce: true"},
			Stages: []config.Stage{
				{Filter: `a == "${UNSET}"`},
				{Map: []config.Assignment{{Name: "b", Value: `"$${NAME}"`}}},
				{Rename: []config.Assignment{{Name: "sql", Value: "shop"}}},
				{PartitionBy: &config.Partition{Columns: []string{"shop"}}},
				{Join: &config.Join{File: "etc/shop.csv", On: []string{"a"}, Input: joined}},
			},
		},
	}
	if err != nil || !reflect.DeepEqual(got.Settings, want) {
		t.Fatalf("%v\n got %+v\nwant %+v", err, got.Settings, want)
	}
}

func TestAMistakeWithAVariableIsNamedAndItsValueIsNot(t *testing.T) {
	t.Setenv("SECRET", `hunter"2`)
	t.Setenv("EMPTY", "")
	for yaml, want := range map[string]string{
		"db: ${UNSET}":                       "etc/loader.yaml: db: the variable UNSET is not set",
		`jobs: {a: {key: [x, "${UNSET}"]}}`:  "etc/loader.yaml: jobs.a.key[2]: the variable UNSET is not set",
		`stages: [{join: {on: "${UNSET}"}}]`: "stages[1].join.on: the variable UNSET",
		"token: ${EMPTY}":                    "token: ${EMPTY} is empty",
		"db: ${SECRET:-x}":                   "db: ${ must start a variable's name",
		"db: ${SECRET":                       "db: ${ must start a variable's name",
		"key: [${SECRET}]":                   "put ${NAME} in quotes",
		"memory: ${SECRET}MB":                `memory: "${SECRET}MB" is not a size`,
		"workers: ${SECRET}":                 `workers: "${SECRET}" is not a whole number`,
		"mode: ${SECRET}":                    `--mode cannot be "${SECRET}"`,
		"stages: ${SECRET}":                  "stages: ",

		`jobs: {a: {}, b: {tabel: "${UNSET}"}}`: "unknown key jobs.b.tabel",
	} {
		_, err := load(t, yaml, "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v, want %s", yaml, err, want)
		}
	}
}

func TestOnlyTheJobThatIsUsedNeedsItsVariables(t *testing.T) {
	const yaml = `jobs: {a: {table: x}, b: {memory: "${UNSET}", skip: "${UNSET}", key: ["${UNSET}"]}}`
	if got, err := load(t, yaml, "a"); err != nil || got.Table != "x" {
		t.Errorf("job a: got %+v and %v", got, err)
	}
	if _, err := load(t, yaml, "b"); err == nil || !strings.Contains(err.Error(), "jobs.b.key[1]: the variable UNSET") {
		t.Errorf("job b: got %v", err)
	}
}

func TestOnlyTheFileIsExpanded(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	t.Setenv("LOADER_TABLE", "${SECRET}")
	job, err := load(t, "force: true", "", "--key", "${SECRET}")
	if err != nil {
		t.Fatal(err)
	}
	got, err := With(job.Settings, map[string][]string{"drop": {"${SECRET}"}})
	if err != nil || got.Table+got.Key[0]+got.Drop[0] != "${SECRET}${SECRET}${SECRET}" {
		t.Errorf("got %+v and %v", got, err)
	}
}
