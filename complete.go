package vsh

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/shell"
	"github.com/vsh/vsh/internal/text/quote"
)

// What a prompt needs to know of the shell, so that it need not know bash.

// IsComplete reports whether text that a person has entered, with its last newline, can be run.
// If it ends inside a quote, a here-document or a compound command, a prompt asks for another line.
func IsComplete(text string) bool { return !shell.IsIncomplete(text) }

// A Completion is the answer to Tab.
type Completion struct {
	Insert  string   `json:"insert"`  // at the cursor, quoted as the word needs
	Choices []string `json:"choices"` // all that the word could become, in order; a folder ends in a slash
}

// Complete completes the command's name or the path that a line ends in. The line is what stands
// before the cursor. It changes nothing in the shell, not even $?.
func (s *Shell) Complete(ctx context.Context, line string) (Completion, error) {
	word := shell.LastWord(line)
	choices, err := s.choicesFor(ctx, word)
	if len(choices) == 0 {
		return Completion{Choices: []string{}}, err
	}
	common := choices[0]
	for !strings.HasPrefix(choices[len(choices)-1], common) || !utf8.ValidString(common) {
		common = common[:len(common)-1]
	}
	insert := quoteRest(common[min(len(word.Text), len(common)):], word.Quote)
	if len(choices) == 1 && !strings.HasSuffix(common, "/") {
		insert += word.Quote + " "
	}
	return Completion{Insert: insert, Choices: choices}, nil
}

// quoteRest writes the rest of a word, in which a quote may be open.
func quoteRest(rest, open string) string {
	switch {
	case rest == "":
		return ""
	case quote.HasUnprintable(rest): // a line editor could not show it
		return open + quote.ANSIC(rest) + open
	case open == "'":
		return strings.ReplaceAll(rest, "'", `'\''`)
	case open == `"`:
		quoted := quote.Double(rest)
		return quoted[1 : len(quoted)-1]
	}
	return quote.Backslash(rest)
}

// listPaths prints each path that starts with $1, which may start with ~/, and a NUL.
const listPaths = `builtin set +efux; builtin shopt -s nullglob; builtin shopt -u failglob nocaseglob
	real=${1/#\~\//"$HOME"/}
	for path in "$real"*; do [[ -d $path ]] && path+=/; builtin printf '%s\0' "$1${path#"$real"}"; done`

// choicesFor asks a copy of the shell, which knows the functions, aliases and folder.
func (s *Shell) choicesFor(ctx context.Context, word shell.TypedWord) ([]string, error) {
	script, separator := listPaths, "\x00"
	if word.IsCommand && !strings.Contains(word.Text, "/") {
		script, separator = `builtin compgen -c -- "$1"`, "\n"
	}
	fork, err := s.Fork()
	if err != nil {
		return nil, err
	}
	defer func() { _ = fork.Close() }()
	result, err := fork.Run(ctx, script, Args("bash", word.Text), Approved(), Timeout(2*time.Second))
	if err != nil || result.Truncated {
		return nil, err
	}
	choices := slices.DeleteFunc(strings.Split(result.Stdout, separator), func(choice string) bool {
		return choice == "" || !strings.HasPrefix(choice, word.Text)
	})
	slices.Sort(choices)
	return slices.Compact(choices), nil
}
