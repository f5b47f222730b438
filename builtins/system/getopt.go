package system

import (
	"fmt"
	"strings"

	"github.com/vsh/vsh/proc"
)

const getoptUsage = `getopt [OPTION]... -o LETTERS [--] PARAMETER...
Put a script's options in a form that is easy to loop over. A colon after a name gives it an argument, and two make that optional.

  -o, --options=LETTERS    the short options
  -l, --longoptions, --long=NAMES  the long options, separated by commas
  -a, --alternative        let long options start with one dash
  -n, --name=NAME          the name that errors start with
  -q, --quiet              say nothing of errors
  -Q, --quiet-output       print nothing else
  -s, --shell=SHELL        quote for sh or bash
  -u, --unquoted           do not quote
  -T, --test               exit with status 4
`

// A normalizer parses by a script's declarations, and goes on after an error.
type normalizer struct {
	p                   *proc.Proc
	name, short         string
	long, args          []string
	quoted, quiet, mute bool
}

func getoptCommand(p *proc.Proc) error {
	p.FailStatus = 2
	n := normalizer{p: p, name: "getopt"}
	alternative := false
	if len(p.Args) > 1 && !strings.HasPrefix(p.Args[1], "-") {
		n.short, n.args = strings.TrimLeft(p.Args[1], "+-"), p.Args[2:]
	} else {
		o := p.LeadingOptions(getoptUsage)
		if o.Has("T") {
			return proc.Exit(4)
		} else if shell := o.Value("s", "sh"); shell != "sh" && shell != "bash" {
			p.Unsupported("--shell=" + shell)
		}
		n = normalizer{p, o.Value("n", n.name), o.Value("o", o.Arg(0, "")), splitList(strings.Join(o.Values("l"), ",")), o.Args, !o.Has("u"), o.Has("q"), o.Has("Q")}
		if alternative = o.Has("a"); !o.Has("o") && len(o.Args) == 0 {
			p.Usagef("missing optstring argument")
		} else if !o.Has("o") {
			n.args = n.args[1:]
		}
	}
	n.run(alternative)
	return nil
}

func (n *normalizer) run(alternative bool) {
	_, strict := n.p.LookupEnv("POSIXLY_CORRECT")
	strict, inOrder := strict || strings.HasPrefix(n.short, "+"), strings.HasPrefix(n.short, "-")
	n.short = strings.TrimLeft(n.short, "+-")
	n.quiet = n.quiet || strings.HasPrefix(n.short, ":")
	var operands []string
	for len(n.args) > 0 {
		arg := n.args[0]
		n.p.Meter.Work(1 + len(n.long))
		switch n.args = n.args[1:]; {
		case arg == "--":
			operands, n.args = append(operands, n.args...), nil
		case (len(arg) < 2 || arg[0] != '-') && inOrder:
			n.value(arg)
		case len(arg) < 2 || arg[0] != '-':
			if operands = append(operands, arg); strict {
				operands, n.args = append(operands, n.args...), nil
			}
		case arg[1] == '-':
			n.longOption("--", arg[2:])
		case alternative && (!strings.Contains(n.short, arg[1:2]) || len(arg) > 2 && len(n.candidates(arg[1:])) > 0):
			n.longOption("-", arg[1:])
		default:
			n.shortOptions(arg[1:])
		}
	}
	n.print("--")
	for _, operand := range operands {
		n.value(operand)
	}
	if !n.mute {
		n.p.Stdout.Byte('\n')
	}
}

func (n *normalizer) print(word string) {
	if !n.mute {
		n.p.Stdout.Print(" ", word)
	}
}

func (n *normalizer) value(text string) {
	if n.quoted {
		n.p.Meter.Fit(4 * len(text))
		text = "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	n.print(text)
}

func (n *normalizer) complain(format string, args ...any) {
	if n.p.Status = 1; !n.quiet {
		_, _ = fmt.Fprintf(n.p.Stderr, "%s: %s\n", n.name, fmt.Sprintf(format, args...))
	}
}

// option prints an option, and its argument if its declaration goes on with colons. It reports false if that is missing.
func (n *normalizer) option(name, colons, attached string, hasAttached bool) bool {
	if !hasAttached && strings.HasPrefix(colons, ":") && !strings.HasPrefix(colons, "::") {
		if len(n.args) == 0 {
			return false
		}
		attached, n.args = n.args[0], n.args[1:]
	}
	if n.print(name); strings.HasPrefix(colons, ":") {
		n.value(attached)
	}
	return true
}

func (n *normalizer) shortOptions(letters string) {
	for i := range len(letters) {
		letter := letters[i : i+1]
		if _, colons, known := strings.Cut(n.short, letter); !known || letter == ":" {
			n.complain("invalid option -- '%s'", letter)
		} else if !n.option("-"+letter, colons, letters[i+1:], i+1 < len(letters)) {
			n.complain("option requires an argument -- '%s'", letter)
		} else if strings.HasPrefix(colons, ":") {
			return
		}
	}
}

func (n *normalizer) candidates(text string) (found []string) {
	name, _, _ := strings.Cut(text, "=")
	for _, declared := range n.long {
		if strings.TrimRight(declared, ":") == name {
			return []string{declared}
		} else if strings.HasPrefix(declared, name) {
			found = append(found, declared)
		}
	}
	return found
}

func (n *normalizer) longOption(dashes, text string) {
	found := n.candidates(text)
	if len(found) == 0 {
		n.complain("unrecognized option '%s%s'", dashes, text)
		return
	} else if len(found) > 1 {
		n.complain("option '%s%s' is ambiguous; possibilities: '%[1]s%[3]s'", dashes, text, strings.ReplaceAll(strings.Join(found, "' '"+dashes), ":", ""))
		return
	}
	name := strings.TrimRight(found[0], ":")
	if _, attached, has := strings.Cut(text, "="); has && name == found[0] {
		n.complain("option '%s%s' doesn't allow an argument", dashes, name)
	} else if !n.option("--"+name, found[0][len(name):], attached, has) {
		n.complain("option '%s%s' requires an argument", dashes, name)
	}
}
