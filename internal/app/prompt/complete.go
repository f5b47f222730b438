package prompt

import (
	"context"
	"strings"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/text/quote"
)

// complete answers Tab with the names of commands or of virtual files.
func (p *Prompt) complete(line string, cursor int, key rune) (string, int, bool) {
	if key != '\t' {
		return "", 0, false
	}
	before := line[:cursor]
	completion, isOwn := completeOwn(before)
	if !isOwn {
		completion, _ = p.Shell.Complete(context.Background(), before) // a failure offers nothing
	}
	if completion.Insert == "" && len(completion.Choices) > 1 {
		const most = 100
		var shown []string
		for _, choice := range completion.Choices[:min(len(completion.Choices), most)] {
			shown = append(shown, quote.ShellEscape.Quote(choice))
		}
		_, _ = p.editor.Write([]byte(strings.Join(shown, "  ") + "\n"))
	}
	return before + completion.Insert + line[cursor:], cursor + len(completion.Insert), true
}

// completeOwn completes the prompt's own commands, which are those that the help lists.
func completeOwn(typed string) (completion vsh.Completion, isOwn bool) {
	if !strings.HasPrefix(typed, ":") || strings.Contains(typed, " ") {
		return completion, false
	}
	for line := range strings.Lines(help + ":help") {
		name := strings.Fields(line)[0]
		if strings.HasPrefix(name, typed) {
			completion.Choices = append(completion.Choices, name)
		}
	}
	if len(completion.Choices) == 1 {
		completion.Insert = completion.Choices[0][len(typed):] + " "
	}
	return completion, true
}
