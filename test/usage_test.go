package vsh_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/git"
	"github.com/vsh/vsh/proc"
)

// A usage is a command as its help describes it, so that tests reach a new command or option by themselves.
type usage struct {
	command string // a program, or git with a subcommand
	// options has each one's text before its value: "-v", "-n " or "--color=". See takesValue.
	options []string
}

func takesValue(option string) bool {
	return strings.HasSuffix(option, " ") || strings.HasSuffix(option, "=")
}

// optionPattern also finds find's tests and dd's operands, which stand in running text.
var optionPattern = regexp.MustCompile(`\s(--?\w[\w-]*|[a-z]+)(, -|\[?=| [A-Z])?`)

func usageOf(t testing.TB, sh *vsh.Shell, command string) usage {
	u := usage{command: command}
	help, _, _ := strings.Cut(run(t, sh, "env "+command+" --help").Stdout, "\nUnsupported:")
	for _, match := range optionPattern.FindAllStringSubmatch(strings.ReplaceAll(help, ", -", ", - -"), -1) {
		switch name, next := match[1], match[2]; {
		case strings.HasSuffix(next, "="):
			u.options = append(u.options, name+"=")
		case name[0] != '-' || next == ", -": // a word, or an option that has another name
		case next != "":
			u.options = append(u.options, name+" ")
		default:
			u.options = append(u.options, name)
		}
	}
	slices.Sort(u.options)
	u.options = slices.Compact(u.options)
	return u
}

func withGit(config vsh.Config) vsh.Config {
	config.Env, config.Commands = gitEnv, map[string]proc.Command{"git": git.Command}
	return config
}

func programUsages(t testing.TB) (all []usage) {
	sh := newShell(t, vsh.Config{})
	for name := range strings.FieldsSeq(run(t, sh, "ls /usr/bin").Stdout) {
		all = append(all, usageOf(t, sh, name))
	}
	require.Greater(t, len(all), 100)
	return all
}

func gitUsages(t testing.TB) (all []usage) {
	sh := newShell(t, withGit(vsh.Config{}))
	for name := range strings.FieldsSeq(run(t, sh, `git init -q; git help | awk '/^   [a-z]/ { print $1 }'`).Stdout) {
		all = append(all, usageOf(t, sh, "git "+name))
	}
	require.Greater(t, len(all), 40)
	return all
}
