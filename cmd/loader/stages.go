package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/loader/loader/config"
)

// stageList gathers the stages that flags give, in the order of the flags.
type stageList struct {
	list  []config.Stage
	words []string // the flags again, for a shell
}

type stageFlag struct {
	name  string
	into  *stageList
	parse func(text string, s *config.Stage) error
}

func (f *stageFlag) String() string { return "" }

func (*stageFlag) Type() string { return "stage" }

func (f *stageFlag) Set(text string) error {
	f.into.words = append(f.into.words, "--"+f.name, shellWord(text))
	if f.parse == nil {
		return f.into.setOn(text)
	}
	f.into.list = append(f.into.list, config.Stage{})
	return f.parse(text, &f.into.list[len(f.into.list)-1])
}

func (l *stageList) setOn(columns string) error {
	if len(l.list) == 0 || l.list[len(l.list)-1].Join == nil {
		return errors.New("it must follow --join or --left-join")
	}
	join := l.list[len(l.list)-1].Join
	join.On = append(join.On, strings.Split(columns, ",")...)
	return nil
}

func isStageFlag(f *pflag.Flag) bool { return f.Value.Type() == "stage" }

func (a *app) stageFlags(cmd *cobra.Command) {
	add := func(name, usage string, parse func(string, *config.Stage) error) {
		cmd.Flags().Var(&stageFlag{name, &a.stages, parse}, name, usage)
	}
	join := func(kind config.JoinType) func(string, *config.Stage) error {
		return func(file string, s *config.Stage) error {
			s.Join = &config.Join{File: file, Type: kind}
			return nil
		}
	}
	add("filter", "keep the rows for which `EXPR` is true", func(text string, s *config.Stage) error {
		s.Filter = text
		return nil
	})
	add("map", "compute a column, as `NAME=EXPR`", func(text string, s *config.Stage) error {
		s.Map = make([]config.Assignment, 1)
		return s.Map[0].UnmarshalText([]byte(text))
	})
	add("rename", "rename a column, as `OLD=NEW`", func(text string, s *config.Stage) error {
		s.Rename = make([]config.Assignment, 1)
		return s.Rename[0].UnmarshalText([]byte(text))
	})
	add("join", "add the columns of the matching rows of `FILE`, and drop rows that have none", join(config.InnerJoin))
	add("left-join", "like --join `FILE`, but keep the rows that have no match", join(config.LeftJoin))
	add("on", "the `COLUMNS` that the join before it matches, each NAME or OURS=THEIRS", nil)
	add("sort", "sort by `COLUMNS`, each NAME[:numeric|:date][:desc]", func(text string, s *config.Stage) error {
		s.Sort = strings.Split(text, ",")
		return nil
	})
}

func (a *app) printPlan(lines []string, err error) error {
	if err != nil {
		return err
	}
	var p page
	for _, line := range lines {
		p.line("%s", line)
	}
	return p.print(a.stdout)
}
