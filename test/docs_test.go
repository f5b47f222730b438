package vsh_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
)

var update = flag.Bool("update", false, "rewrite the generated files: docs/commands.md and api.txt")

func checkGenerated(t *testing.T, path, want string) {
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
	}
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.True(t, want == string(got), "%s is stale; run go test ./test -run %s -update", path, t.Name())
}

func TestCommandsPageIsCurrent(t *testing.T) {
	t.Chdir("..")
	sh := newShell(t, vsh.Config{})
	var helps []string
	names := map[string][]string{}
	for name := range strings.FieldsSeq(run(t, sh, "ls /usr/bin").Stdout) {
		help := run(t, sh, `"/usr/bin/$0" --help`, vsh.Args(name), vsh.Merged()).Stdout
		if name == "test" { // POSIX gives it no options
			help = run(t, sh, "/usr/bin/[ --help").Stdout
		}
		if help == "" {
			help = "It takes no options.\n"
		}
		if names[help] == nil {
			helps = append(helps, help)
		}
		names[help] = append(names[help], name)
	}
	page := "# Commands\n\nThis page is generated from the help texts, which are also the declarations of the options.\n" +
		"A line `Unsupported:` lists options of the real command that fail with a message. The shell's `help` lists its builtins.\n"
	for _, help := range helps {
		page += fmt.Sprintf("\n## %s\n\n```text\n%s```\n", strings.Join(names[help], ", "), help)
	}
	checkGenerated(t, "docs/commands.md", page)
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Chdir("..")
	pages, _ := filepath.Glob("docs/*.md")
	index, err := os.ReadFile("docs/README.md")
	require.NoError(t, err)
	link := regexp.MustCompile(`\]\(([\w./-]+)[#)]`)
	for _, page := range append(pages, "README.md", "CONTRIBUTING.md", "SECURITY.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), match[1]))
			assert.NoError(t, err, page)
		}
		if filepath.Dir(page) == "docs" {
			assert.Contains(t, string(index), filepath.Base(page), "the index lacks it")
		}
	}
}
