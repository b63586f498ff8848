package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/loader/loader/config"
)

// stageFlags gathers the stages that flags give, in the order of the flags.
type stageFlags struct {
	list []config.Stage
	// words are the same flags, quoted for a shell.
	words []string
}

func (s *stageFlags) addTo(cmd *cobra.Command) {
	add := func(name, usage string, apply func(text string) error) {
		cmd.Flags().Var(&stageFlag{name: name, stages: s, apply: apply}, name, usage)
	}
	add("filter", "keep the rows for which `EXPR` is true", s.addFilter)
	add("map", "compute a column, as `NAME=EXPR`", s.addMap)
	add("rename", "rename a column, as `OLD=NEW`", s.addRename)
	add("join", "add the columns of the matching rows of `FILE`, and drop rows that have none", s.addInnerJoin)
	add("left-join", "like --join `FILE`, but keep the rows that have no match", s.addLeftJoin)
	add("on", "the `COLUMNS` that the join before it matches, each NAME or OURS=THEIRS", s.addJoinColumns)
	add("sort", "sort by `COLUMNS`, each NAME[:numeric|:date][:desc]", s.addSort)
}

func (s *stageFlags) addFilter(expression string) error {
	s.list = append(s.list, config.Stage{Filter: expression})
	return nil
}

func (s *stageFlags) addMap(text string) error {
	var assignment config.Assignment
	if err := assignment.UnmarshalText([]byte(text)); err != nil {
		return err
	}
	s.list = append(s.list, config.Stage{Map: []config.Assignment{assignment}})
	return nil
}

func (s *stageFlags) addRename(text string) error {
	var assignment config.Assignment
	if err := assignment.UnmarshalText([]byte(text)); err != nil {
		return err
	}
	s.list = append(s.list, config.Stage{Rename: []config.Assignment{assignment}})
	return nil
}

func (s *stageFlags) addInnerJoin(file string) error {
	s.list = append(s.list, config.Stage{Join: &config.Join{File: file, Type: config.InnerJoin}})
	return nil
}

func (s *stageFlags) addLeftJoin(file string) error {
	s.list = append(s.list, config.Stage{Join: &config.Join{File: file, Type: config.LeftJoin}})
	return nil
}

// addJoinColumns adds no stage, but completes the join before it.
func (s *stageFlags) addJoinColumns(columns string) error {
	last := len(s.list) - 1
	if last < 0 || s.list[last].Join == nil {
		return errors.New("it must follow --join or --left-join")
	}
	join := s.list[last].Join
	join.On = append(join.On, strings.Split(columns, ",")...)
	return nil
}

func (s *stageFlags) addSort(columns string) error {
	s.list = append(s.list, config.Stage{Sort: strings.Split(columns, ",")})
	return nil
}

// stageFlag is the pflag.Value of one of the stageFlags.
type stageFlag struct {
	name   string
	stages *stageFlags
	apply  func(text string) error
}

const stageFlagType = "stage"

func (*stageFlag) String() string { return "" }

func (*stageFlag) Type() string { return stageFlagType }

func (f *stageFlag) Set(text string) error {
	f.stages.words = append(f.stages.words, "--"+f.name, shellQuote(text))
	return f.apply(text)
}

func isStageFlag(f *pflag.Flag) bool { return f.Value.Type() == stageFlagType }
