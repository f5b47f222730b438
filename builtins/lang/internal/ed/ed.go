// Package ed is the line editor, after GNU's: its commands, the addresses before them, and the buffer that they change.
package ed

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

// Options are the settings of a run.
type Options struct {
	File, Prompt                     string
	Silent, Extended, Verbose, Loose bool
}

// A line keeps its identity as it moves, for marks and global commands.
type line struct {
	text     string
	selected bool
}

// A state is what the u command puts back.
type state struct {
	lines    []*line
	current  int
	modified bool
}

type editor struct {
	Options
	state
	p                 *proc.Proc
	in                *proc.Input
	rest              string   // of the command that is being read
	script            []string // the lines that a global command still has to run
	global            bool
	before            state
	canUndo           bool
	cut               []*line
	marks             map[byte]*line
	re                *regex.Regexp
	replacement       *string
	lastFault         fault
	prompting, warned bool
}

// A fault ends a command with a question mark.
type fault string

// Run takes commands from standard input, and returns the exit status.
func Run(p *proc.Proc, o Options) (status int) {
	e := &editor{Options: o, p: p, in: p.MustInput("-"), marks: map[byte]*line{}, prompting: o.Prompt != ""}
	defer func() { _ = e.in.Close() }()
	info, err := p.Stdin.Stat()
	scripted := err == nil && info.IsRegular() // then the first fault ends the run
	if o.File != "" && e.try(func() { e.edit(o.File) }) != "" && scripted {
		return 2
	}
	for quit := false; !quit; {
		if e.prompting {
			p.Stdout.Print(cmp.Or(e.Prompt, "*"))
		}
		text, more := e.nextLine()
		if !more {
			text = "q"
		}
		fault := e.try(func() { quit = e.run(text) })
		if e.warned = fault == unsaved; fault == "" {
			continue
		}
		if p.Stdout.Println("?"); e.Verbose {
			p.Stdout.Println(string(fault))
		}
		if e.lastFault = fault; !e.Loose {
			status = 1
		}
		if !more && !e.Loose {
			return 2
		} else if scripted || !more {
			break
		}
	}
	return status
}

const unsaved = fault("Warning: buffer modified")

func (e *editor) try(action func()) (result fault) {
	mark := e.p.Meter.Mark()
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if result, ok = r.(fault); !ok {
				panic(r)
			}
			e.p.Meter.Unwind(mark)
			e.global, e.script = false, nil
		}
	}()
	action()
	return ""
}

func require(holds bool, otherwise fault) {
	if !holds {
		panic(otherwise)
	}
}

func (e *editor) nextLine() (text string, ok bool) {
	if !e.global {
		raw, ok := e.in.Line('\n')
		return string(raw), ok
	} else if len(e.script) == 0 {
		return "", false
	}
	text, e.script = e.script[0], e.script[1:]
	return text, true
}

func (e *editor) newLines(texts ...string) []*line {
	lines := make([]*line, len(texts))
	for i, text := range texts {
		e.p.Meter.Reserve(len(text) + 48)
		lines[i] = &line{text: text}
	}
	return lines
}

// splice puts lines in place of those after the first keep, up to the one numbered end.
func (e *editor) splice(keep, end int, lines ...*line) {
	e.p.Meter.Scan(8 * (len(e.lines) - keep))
	e.lines, e.current, e.modified = slices.Replace(e.lines, keep, end, lines...), keep+len(lines), true
}

func (e *editor) remember() {
	if !e.global {
		e.p.Meter.Scan(8 * len(e.lines))
		e.before, e.canUndo = state{append(e.before.lines[:0], e.lines...), e.current, e.modified}, true
	}
}

func (e *editor) fileName() string {
	require(e.rest == "" || e.rest[0] == ' ' || e.rest[0] == '\t', "Unexpected command suffix")
	name := cmp.Or(strings.TrimLeft(e.rest, " \t"), e.File)
	if require(name != "", "No current filename"); e.File == "" && name[0] != '!' {
		e.File = name
	}
	return name
}

func (e *editor) shell(script string) proc.Command {
	command, err := e.p.FindAt("/bin/sh", []string{"sh", "-c", script})
	require(err == nil, "Can't create shell process")
	return command
}

func (e *editor) count(n int) {
	if !e.Silent {
		e.p.Stdout.Println(strconv.Itoa(n))
	}
}

func (e *editor) checkFile(name string, err error, otherwise fault) {
	if err != nil {
		_, _ = e.p.Stderr.WriteString(name + ": " + proc.Reason(err) + "\n")
		panic(otherwise)
	}
}

func (e *editor) read(name string, after int) {
	var text string
	if script, isCommand := strings.CutPrefix(name, "!"); isCommand {
		text, _ = e.p.Child().Capture(e.shell(script))
	} else {
		var err error
		text, err = e.p.ReadFile(name)
		e.checkFile(name, err, "Cannot open input file")
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		if text += "\n"; !e.Silent {
			e.p.Stdout.Println("Newline appended")
		}
	}
	e.p.Meter.Fit(budget.Times(strings.Count(text, "\n"), 24))
	texts := strings.Split(text, "\n")
	e.splice(after, after, e.newLines(texts[:len(texts)-1]...)...)
	e.count(len(text))
}

func (e *editor) edit(name string) {
	e.state, e.canUndo = state{}, false
	if name[0] != '!' {
		e.File = name
	} else if e.File == name {
		e.File = ""
	}
	e.read(name, 0)
	e.modified = false
}

func (e *editor) write(name string, lines []*line, flag int) {
	var text []byte
	for _, l := range lines {
		text = budget.Append(e.p.Meter, budget.Append(e.p.Meter, text, l.text), "\n")
	}
	defer e.p.Meter.Release(cap(text))
	if script, isCommand := strings.CutPrefix(name, "!"); isCommand {
		child := e.p.Child()
		e.p.Give(child, 0, e.p.Text(string(text)))
		child.Run(e.shell(script))
	} else {
		file, err := e.p.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o666)
		e.checkFile(name, err, "Cannot open output file")
		_, err = file.Write(text)
		e.checkFile(name, cmp.Or(err, file.Close()), "Cannot write file")
		e.modified = e.modified && len(lines) < len(e.lines)
	}
	e.count(len(text))
}
