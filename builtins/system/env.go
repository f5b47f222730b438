package system

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const envUsage = `env [OPTION]... [-] [NAME=VALUE]... [COMMAND [ARG]...]
Run a command in a changed environment, or print the environment.

  -i, --ignore-environment    start from an empty one
  -u, --unset=NAME            remove a variable
  -C, --chdir=DIR             run the command in DIR
  -S, --split-string=TEXT     split TEXT into arguments, as for a #! line
  -0, --null                  end each entry with NUL
      --ignore-signal[=LIST]  have the command ignore these signals
      --default-signal[=LIST]  have it not ignore them
  -v, --debug                 tell of each step on standard error
Unsupported: --block-signal --list-signal-handling
`

func env(p *proc.Proc) error {
	p.FailStatus = 125
	p.Args = expandSplit(p)
	o := p.LeadingOptions(envUsage)
	args, entries := o.Args, slices.Clone(p.Env)
	if o.Arg(0, "") == "-" {
		args, entries = args[1:], nil
	} else if o.Has("i") {
		entries = nil
	}
	find := func(name string) int {
		p.Meter.Work(len(entries))
		return slices.IndexFunc(entries, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	}
	trace := func(format string, args ...any) {
		if o.Has("v") {
			_, _ = fmt.Fprintf(p.Stderr, format+"\n", args...)
		}
	}
	unset := o.Values("u")
	if o.Has("i") || o.Arg(0, "") == "-" {
		trace("cleaning environ")
		unset = nil
	}
	for _, name := range unset {
		if trace("unset:    %s", name); name == "" || strings.Contains(name, "=") {
			p.Fatalf("cannot unset %s: Invalid argument", quote.Curly(name))
		} else if i := find(name); i >= 0 {
			entries = slices.Delete(entries, i, i+1)
		}
	}
	for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
		trace("setenv:   %s", args[0])
		if i := find(args[0][:strings.IndexByte(args[0], '=')]); i >= 0 {
			entries[i] = args[0]
		} else {
			entries = append(entries, args[0])
		}
	}
	switch p.Env = entries; {
	case len(args) == 0 && o.Has("C"):
		p.Usagef("must specify command with --chdir (-C)")
	case len(args) == 0:
		printEnvironment(p, o.Delimiter("0"))
		return nil
	case o.Has("0"):
		p.Usagef("cannot specify --null (-0) with command")
	case o.Has("C"):
		if err := p.FS.Chdir(o.Value("C", "")); err != nil {
			p.Fatalf("cannot change directory to %s: %v", quote.Always(o.Value("C", "")), err)
		}
	}
	setSignals(p, o)
	trace("executing: %s", args[0])
	for i, arg := range args {
		trace("   arg[%d]= %s", i, quote.Curly(arg))
	}
	return p.Exec(args)
}

func setSignals(p *proc.Proc, o *proc.Options) {
	for _, option := range o.All {
		disposition := proc.Default
		if option.Name == "ignore-signal" {
			disposition = proc.Ignore
		} else if option.Name != "default-signal" {
			continue
		}
		for sig := 1; !option.HasValue && sig <= proc.MaxSignal; sig++ {
			p.Handle(sig, disposition)
		}
		for name := range strings.FieldsFuncSeq(option.Value, func(r rune) bool { return r == ',' }) {
			if sig := mustSignal(p, name); sig > 0 {
				p.Handle(sig, disposition)
			}
		}
	}
}

// expandSplit replaces each -S and its text by the words of that text.
func expandSplit(p *proc.Proc) []string {
	args := p.Args
	for i := 1; i < len(args) && len(args[i]) > 1 && args[i][0] == '-' && args[i] != "--"; i++ {
		flags := args[i][:len(args[i])-len(strings.TrimLeft(args[i][1:], "i0v"))]
		text, short := strings.CutPrefix(args[i][len(flags):], "S")
		long, next := false, i+1
		if !short {
			text, long = strings.CutPrefix(args[i], "--split-string")
			text = strings.TrimPrefix(text, "=")
		}
		if !short && !long {
			if slices.Contains([]string{flags + "u", flags + "C", "--unset", "--chdir"}, args[i]) {
				i++
			}
			continue
		}
		if text == "" && next == len(args) {
			break
		} else if text == "" {
			text, next = args[next], next+1
		}
		words := splitWords(p, text)
		if len(flags) > 1 {
			words = slices.Insert(words, 0, flags)
		}
		p.Meter.Reserve(16 * (len(args) + len(words)))
		args = slices.Concat(args[:i], words, args[next:])
		i--
	}
	return args
}

func splitWords(p *proc.Proc, text string) (words []string) {
	var word []byte
	var open byte
	started := false
	end := func() {
		if started {
			p.Meter.Reserve(len(word) + 32)
			words, word, started = append(words, string(word)), word[:0], false
		}
	}
	add := func(s string) { word, started = budget.Append(p.Meter, word, s), true }
	for i := 0; i < len(text); i++ {
		switch c, rest := text[i], text[i+1:]; {
		case c == open:
			open = 0
		case open == 0 && (c == '\'' || c == '"'):
			open, started = c, true
		case open == 0 && strings.IndexByte(" \t\n\v\f\r", c) >= 0:
			end()
		case open == 0 && (c == '#' && !started || strings.HasPrefix(text[i:], `\c`)):
			i = len(text)
		case c == '\\' && rest == "":
			p.Fatalf("invalid backslash at end of string in -S")
		case c == '\\' && (open != '\'' || rest[0] == '\\' || rest[0] == '\''):
			i++
			if at := strings.IndexByte(`"#$'\_fnrtv`, rest[0]); at < 0 {
				p.Fatalf(`invalid sequence '\%c' in -S`, rest[0])
			} else if rest[0] == '_' && open == 0 {
				end()
			} else {
				add("\"#$'\\ \f\n\r\t\v"[at : at+1])
			}
		case c == '$' && open != '\'':
			name, _, closed := strings.Cut(rest, "}")
			if !closed || !strings.HasPrefix(name, "{") {
				p.Fatalf("only ${VARNAME} expansion is supported, error at: %s", text[i:])
			}
			if value, set := p.LookupEnv(name[1:]); set {
				add(value)
			}
			i += len(name) + 1
		default:
			add(text[i : i+1])
		}
	}
	if open != 0 {
		p.Fatalf("no terminating quote in -S string")
	}
	end()
	return words
}

func printEnvironment(p *proc.Proc, delim byte) {
	for _, entry := range p.Env {
		p.Stdout.Print(entry)
		p.Stdout.Byte(delim)
	}
}

const printenvUsage = `printenv [OPTION]... [NAME]...
Print the values of environment variables, or the whole environment.

  -0, --null  end each with NUL
`

func printenv(p *proc.Proc) error {
	p.FailStatus = 2
	o := p.LeadingOptions(printenvUsage)
	if len(o.Args) == 0 {
		printEnvironment(p, o.Delimiter("0"))
	}
	for _, name := range o.Args {
		if value, set := p.LookupEnv(name); set && !strings.Contains(name, "=") {
			p.Stdout.Print(value)
			p.Stdout.Byte(o.Delimiter("0"))
		} else {
			p.Status = 1
		}
	}
	return nil
}
