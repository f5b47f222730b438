// Package prompt is vsh on a terminal: a line editor in front of a shell, and the commands that
// only the person at it can give.
package prompt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const help = `Type bash commands. Their writes stay in memory until you commit them.
  :changes [PATH...]  list the pending changes
  :diff [PATH...]     show them
  :commit [PATH...]   write them to the workspace; :commit! also overwrites conflicts
  :discard [PATH...]  drop them
  exit, Ctrl-D        leave
`

// A Prompt reads commands from a terminal.
type Prompt struct {
	Shell   *vsh.Shell
	In, Out *os.File
	Options []vsh.RunOption // for each run
	Keeps   bool            // pending changes are saved or committed on leaving, so it need not ask

	keys   *keyboard
	editor *term.Terminal
	status int
}

// Run reads and runs commands until the person leaves, and returns the last status.
func (p *Prompt) Run() int {
	p.keys = newKeyboard(p.In)
	p.newEditor()
	p.printf("vsh %s. Type :help for the prompt's own commands.\n", proc.Version)
	for {
		text, err := p.readCommand()
		words := strings.Fields(text)
		switch leaving := err != nil || len(words) > 0 && len(words) <= 2 && words[0] == "exit"; {
		case errors.Is(err, errInterrupted):
			p.status = 130
		case leaving:
			if n := len(p.Shell.Changes()); n == 0 || p.Keeps || p.keys.ended || p.confirm(fmt.Sprintf("Leave, and drop %d pending change(s)?", n)) {
				p.run(text)
				return p.status
			}
		case len(words) > 0 && len(words[0]) > 1 && words[0][0] == ':' && words[0][1] >= 'a':
			p.review(words[0], words[1:])
		case len(words) > 0:
			p.run(text)
		}
	}
}

func (p *Prompt) newEditor() {
	old := p.editor
	p.editor = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{&editorKeys{p.keys}, p.Out}, "")
	if p.editor.AutoCompleteCallback = p.complete; old != nil {
		p.editor.History = old.History
	}
}

func (p *Prompt) printf(format string, args ...any) { _, _ = fmt.Fprintf(p.Out, format, args...) }

// Size returns the terminal's, for proc.Terminal.
func (p *Prompt) Size() (columns, rows int) {
	if columns, rows, err := term.GetSize(int(p.Out.Fd())); err == nil && columns > 0 {
		return columns, rows
	}
	return 80, 24
}

// Raw turns off the terminal's echo and line editing, for proc.Terminal.
func (p *Prompt) Raw() (restore func()) {
	state, err := term.MakeRaw(int(p.In.Fd()))
	return func() {
		if err == nil {
			_ = term.Restore(int(p.In.Fd()), state) // there is no other way to put it back
		}
	}
}

var errInterrupted = errors.New("interrupted")

func (p *Prompt) readLine(prompt string) (string, error) {
	defer p.Raw()()
	_ = p.editor.SetSize(p.Size()) // it fails only if the terminal has gone, as the read then will
	p.editor.SetPrompt(prompt)
	p.keys.interrupted = false
	line, err := p.editor.ReadLine()
	if p.keys.interrupted {
		return "", errInterrupted
	} else if err != nil {
		p.printf("\r\n")
		p.newEditor() // the old one would see the same Ctrl-D for ever
	}
	return line, err
}

func (p *Prompt) readCommand() (text string, err error) {
	prompt := "vsh:" + diff.Quote(p.Shell.Dir(), true)
	if n := len(p.Shell.Changes()); n > 0 {
		prompt += fmt.Sprintf(" [%d pending]", n)
	}
	for prompt += "$ "; ; prompt = "> " {
		line, err := p.readLine(prompt)
		if err != nil {
			return "", err
		} else if text += line + "\n"; vsh.IsComplete(text) {
			return text, nil
		}
	}
}

func (p *Prompt) confirm(question string) bool {
	answer, _ := p.readLine(question + " [y/N] ")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

func (p *Prompt) run(text string, options ...vsh.RunOption) {
	if text == "" {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	result, err := p.Shell.Run(ctx, text, slices.Concat(p.Options, options,
		[]vsh.RunOption{vsh.Stdin(runKeys{p.keys, ctx}), vsh.Stdout(p.Out), vsh.Merged(), vsh.Terminal(p)})...)
	stop()
	if errors.Is(err, context.Canceled) {
		p.printf("\n")
	} else if err != nil {
		p.printf("%v\n", err)
	}
	if result == nil {
		return
	}
	if p.status = result.ExitCode; result.Refusal != nil && options == nil && p.confirm("Run it all the same?") {
		p.run(text, vsh.Approved())
	}
}

func (p *Prompt) review(command string, paths []string) {
	for i, name := range paths {
		if !path.IsAbs(name) {
			paths[i] = path.Join(p.Shell.Dir(), name)
		}
	}
	var err error
	var notes []string
	switch command {
	case ":changes":
		var status *vsh.Status
		if status, err = p.Shell.Status(vsh.Only(paths...)); err == nil {
			err = status.Write(p.Out, os.Getenv("NO_COLOR") == "")
		}
	case ":diff":
		if os.Getenv("NO_COLOR") == "" {
			notes, err = p.Shell.Diff(p.Out, vsh.Only(paths...), vsh.FoldIgnored(), vsh.Color())
		} else {
			notes, err = p.Shell.Diff(p.Out, vsh.Only(paths...), vsh.FoldIgnored(), vsh.Visible())
		}
	case ":commit", ":commit!":
		var report vfs.CommitReport
		report, err = p.Shell.CommitWith(vfs.CommitOptions{Paths: paths, Overwrite: command == ":commit!"})
		p.list(report.Written)
		for _, name := range report.HeldBack {
			notes = append(notes, diff.Quote(name, true)+": held back: "+quote.Visible(report.Reasons[name]))
		}
	case ":discard":
		err = p.Shell.Discard(paths...)
	default:
		p.printf("%s", help)
	}
	for _, note := range notes {
		p.printf("note: %s\n", note)
	}
	if err != nil {
		p.printf("%s: %v\n", command, err)
	}
}

func (p *Prompt) list(changes []vfs.Change) {
	for _, c := range changes {
		p.printf("%-8s %s\n", c.Kind, diff.Quote(c.Path, true))
	}
}
