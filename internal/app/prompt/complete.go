package prompt

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/text/quote"
)

// complete answers Tab with the names of commands or of virtual files.
func (p *Prompt) complete(line string, cursor int, key rune) (string, int, bool) {
	if key != '\t' {
		return "", 0, false
	}
	start := cursor
	for start > 0 && (!strings.ContainsRune(" ;|&()<>=", rune(line[start-1])) || start > 1 && line[start-2] == '\\') {
		start--
	}
	typed, before := strings.ReplaceAll(line[start:cursor], `\`, ""), strings.TrimRight(line[:start], " ")
	choices := p.choices(typed, !strings.Contains(typed, "/") && (before == "" || strings.ContainsAny(before[len(before)-1:], ";|&(")))
	if len(choices) == 0 {
		return line, cursor, true
	}
	common, last := choices[0], choices[len(choices)-1]
	for !strings.HasPrefix(last, common) || !utf8.ValidString(common) {
		common = common[:len(common)-1]
	}
	word := line[start:cursor]
	if len(common) > len(typed) {
		word = quote.Backslash(common)
	} else if len(choices) > 1 {
		for i, choice := range choices {
			choices[i] = quote.Name(choice)
		}
		_, _ = p.editor.Write([]byte(strings.Join(choices[:min(len(choices), 100)], "  ") + "\n"))
	}
	if len(choices) == 1 && !strings.HasSuffix(common, "/") {
		word += " "
	}
	return line[:start] + word + line[cursor:], start + len(word), true
}

// choices asks the shell, which knows its functions, aliases and folder.
func (p *Prompt) choices(typed string, isCommand bool) []string {
	if strings.HasPrefix(typed, ":") && isCommand {
		return slices.DeleteFunc([]string{":changes", ":commit", ":diff", ":discard", ":help"}, func(c string) bool { return !strings.HasPrefix(c, typed) })
	}
	script := `builtin compgen -f -- "$1" | while IFS= builtin read -r f; do [[ -d $f ]] && f+=/; builtin printf '%s\n' "$f"; done`
	if isCommand {
		script = `builtin compgen -c -- "$1"`
	}
	fork, err := p.Shell.Fork() // so that $? and the output of jobs stay as they are
	if err != nil {
		return nil
	}
	defer func() { _ = fork.Close() }()
	result, err := fork.Run(context.Background(), script, vsh.Args("bash", typed), vsh.Approved(), vsh.Timeout(time.Second))
	if err != nil || result.Stdout == "" {
		return nil
	}
	choices := strings.Split(strings.TrimSuffix(result.Stdout, "\n"), "\n")
	slices.Sort(choices)
	return slices.Compact(choices)
}
