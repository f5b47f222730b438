package vsh_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const commandLineIntroduction = `# The command line

This page is generated from the program's --help. [Settings](settings.md) says how sizes and durations are written.

The exit status is the script's own, or 124 after the time limit, 126 if a rule refused the script, 130 after Ctrl-C and
137 after another limit. It is 2 for a wrong command line, and 1 if a commit or a save failed.
`

func buildProgram(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "vsh")
	output, err := exec.Command("go", "build", "-o", program, "./cmd/vsh").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return program
}

// TestTheTutorialIsTrue types its sessions into a real shell. In what they show, … stands for any text.
func TestTheTutorialIsTrue(t *testing.T) {
	t.Chdir("..")
	page, err := os.ReadFile("docs/tutorial.md")
	require.NoError(t, err)
	var typed, shown strings.Builder
	for _, session := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		for line := range strings.Lines(session[1]) {
			shown.WriteString(line)
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				typed.WriteString("cat <<'TYPED'\n" + line + "TYPED\n" + command)
			}
		}
	}
	require.NotZero(t, typed.Len())
	home := t.TempDir()
	shell := exec.Command("bash", "-c", typed.String())
	shell.Dir = home
	shell.Env = []string{"HOME=" + home, "PATH=" + filepath.Dir(buildProgram(t)) + ":/usr/bin:/bin"}
	output, _ := shell.CombinedOutput()
	got, want := strings.Split(string(output), "\n$ "), strings.Split(shown.String(), "\n$ ")
	require.Len(t, got, len(want), "%s", output)
	for i, step := range want {
		assert.Regexp(t, "(?s)^"+strings.ReplaceAll(regexp.QuoteMeta(step), "…", ".*")+"$", got[i])
	}
}

func TestCommandsPageOfTheProgramIsCurrent(t *testing.T) {
	t.Chdir("..")
	program := buildProgram(t)
	help := func(args ...string) string {
		text, err := exec.Command(program, append(args, "--help")...).Output()
		require.NoError(t, err)
		return string(text)
	}
	common := help()
	page := commandLineIntroduction
	section := func(title, text string) { page += fmt.Sprintf("\n## %s\n\n```text\n%s```\n", title, text) }
	section("vsh", common)
	section("vsh mcp", withoutFlagsOf(common, help("mcp")))
	page += "\nIt also takes the flags above that describe a shell.\n"
	section("vsh serve", help("serve"))
	section("vsh tools", help("tools"))
	checkGenerated(t, "docs/cli.md", page)
}

// withoutFlagsOf leaves out of a help text the flags that another describes in the same words.
func withoutFlagsOf(other, help string) string {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var kept strings.Builder
	for line := range strings.Lines(help) {
		isFlag := strings.HasPrefix(strings.TrimSpace(line), "-")
		if !isFlag || !strings.Contains(squeeze(other), squeeze(line)) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
