package tool_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/tool"
)

func (c client) edit(name, old, replacement string) tool.Result {
	return c.call("edit_file", object{"file_path": name, "old_string": old, "new_string": replacement})
}

func TestEditsKeepHowAFileIsSaved(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{Shell: vsh.Config{WriteThrough: true}})
	for name, example := range map[string]struct{ before, edited, rewritten string }{
		"unix":     {"a\nb\nz", "a\nB\nC\nz", "n\n"},
		"windows":  {"\ufeffa\r\nb\r\nz\r\n", "\ufeffa\r\nB\r\nC\r\nz\r\n", "\ufeffn\r\n"},
		"mixed":    {"y\na\r\nb\r\nz\n", "y\na\r\nB\r\nC\r\nz\n", "n\n"},
		"latin-1":  {"a\nb\n\xe9\n", "a\nB\nC\n\xe9\n", "n\n"},
		"utf-16le": {"\xff\xfea\x00\n\x00b\x00\xe9\x00", "\xff\xfea\x00\n\x00B\x00\n\x00C\x00\xe9\x00", "\xff\xfen\x00\n\x00"},
	} {
		require.NoError(t, os.WriteFile(filepath.Join(c.dir, name), []byte(example.before), 0o644))
		assert.Regexp(t, "\ta\n +.\tb", c.call("read_file", object{"file_path": name}).Text, name)
		result := c.edit(name, "a\nb", "a\nB\nC")
		assert.False(t, result.IsError, result.Text)
		assert.Equal(t, example.edited, c.onHost(name))
		c.call("write_file", object{"file_path": name, "content": "n\n"})
		assert.Equal(t, example.rewritten, c.onHost(name))
	}
	c.run(`printf 'caf\351\n' > old`)
	assert.Contains(t, c.edit("old", "caf", "thé").Text, "not UTF-8")
}

func TestAnEditNeedsItsTextJustOnce(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{})
	c.run(`cd sub; printf '%s\n' x $'\tif y' xx > f`)
	assert.Contains(t, c.edit("f", "x", "z").Text, "there 3 times, at lines 1, 3.")
	assert.Contains(t, c.edit("f", "  if y", "z").Text, "first line is at line 2")
	assert.Contains(t, c.edit("f", "w", "z").Text, "not in the file")
	assert.Equal(t, "/workspace/sub/g: No such file or directory", c.edit("g", "w", "z").Text)
	all := c.call("edit_file", object{"file_path": c.dir + "/sub/f", "old_string": "x", "new_string": "z", "replace_all": "true"})
	assert.Equal(t, []any{object{"kind": "modified", "path": "sub/f"}}, c.fields(all)["changes"])
	assert.Equal(t, "z\n\tif y\nzz\n", c.run(`cat f`).Text)
}

func TestReading(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{})
	c.run(`seq 50000 > n; : > empty; printf 'a\0' > binary; mkfifo pipe; printf '\211PNG\r\n\32\n' > picture; printf %9000s > wide`)
	read := func(name string) string { return c.call("read_file", object{"file_path": name}).Text }
	assert.Equal(t, "     9\t9\n    10\t10\n[lines 9 to 10 of 50000]\n", c.call("read_file", object{"file_path": "n", "offset": 9, "limit": 2}).Text)
	assert.True(t, strings.HasSuffix(read("n"), "[lines 1 to 2000 of 50000]\n"))
	assert.Contains(t, read("empty"), "is empty")
	assert.Contains(t, read("binary"), "it is binary")
	assert.Contains(t, read("pipe"), "not a regular file")
	assert.Contains(t, read("wide"), "[7000 more bytes]")
	assert.Equal(t, &tool.Image{MIMEType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")}, c.call("read_file", object{"file_path": "picture"}).Image)
}

func TestFileToolsAreUnderTheRules(t *testing.T) {
	log := filepath.Join(t.TempDir(), "journal")
	journal, err := policy.OpenJournal(log)
	require.NoError(t, err)
	defer func() { _ = journal.Close() }()
	rules, err := policy.New(policy.Rules{Block: []string{"write_file locked"}, Secrets: []string{"bet+a"}, Journal: journal})
	require.NoError(t, err)
	c := open(t, "vsh", "", tool.Options{Shell: vsh.Config{Ignore: []string{".env"}, Policy: rules}})
	write := func(name string) string { return c.call("write_file", object{"file_path": name, "content": "x"}).Text }
	assert.Contains(t, c.call("read_file", object{"file_path": c.dir + "/.env"}).Text, "Permission denied")
	assert.Contains(t, write(".env"), "Permission denied")
	assert.Contains(t, write("/etc/passwd"), "Read-only file system")
	assert.Contains(t, write("locked"), "policy refused")
	assert.NotContains(t, c.call("read_file", object{"file_path": "sub/b.txt"}).Text, "beta")
	assert.Equal(t, "Created /workspace/new/it's.", write("new/it's"))
	records, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Contains(t, string(records), `"path":"new/it's"`)

	planner, err := policy.New(policy.Rules{Role: "planner"})
	require.NoError(t, err)
	c = open(t, "vsh", "", tool.Options{Shell: vsh.Config{Policy: planner}})
	assert.Contains(t, c.call("read_file", object{"file_path": "a.txt"}).Text, "alpha")
	assert.Contains(t, write("a.txt"), "There is no tool")
}

func TestAFileToolKeepsWhatJobsPrintApart(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{})
	c.run(`{ until [[ -e /tmp/go ]]; do sleep 0.01; done; echo late; } &`)
	text := c.call("write_file", object{"file_path": "/tmp/go", "content": ""}).Text
	eventually(t, func() bool {
		text += c.call("read_file", object{"file_path": "a.txt"}).Text
		return strings.Contains(text, "[printed meanwhile]\nlate\n")
	})
}

func TestTheModelIsToldWhyAChangeWasHeldBack(t *testing.T) {
	c := open(t, "vsh", "", tool.Options{Shell: vsh.Config{WriteThrough: true}})
	told := c.run("mkfifo pipe; git init -q; echo : > .git/hooks/pre-commit").Text
	assert.Contains(t, told, `"pipe" was not written to the real folder: it is a FIFO or another special file`)
	assert.Contains(t, told, `".git/hooks/pre-commit" was not written to the real folder: git could run a program`)
}
