// Package getopt parses a command line by GNU's rules, from the command's own help text.
//
// A line of that text that starts with spaces and a dash declares an option:
//
//	-n, --lines=NUM       takes an argument
//	-C NUM                takes an argument, and has no long name
//	-i[SUF], --in-place   may take one, attached
//	    --color[=WHEN]    may take one, attached
//	-NUM                  any run of digits, as in head -5
//
// Two spaces end the names. An option is known by its first name, without dashes. A line that
// starts with "Unsupported:" lists the real command's options that are refused. One that starts
// with "To undo:" lists options that cancel earlier uses of their opposites, as --no-x does --x.
package getopt

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

type argument int

const (
	none argument = iota
	required
	optional
)

type spelling struct {
	text        string // with its dashes
	name        string
	argument    argument
	unsupported bool
	undoes      bool
}

// A Spec is a parsed help text.
type Spec struct {
	spellings []spelling
	names     map[string]bool
}

var specs sync.Map // by the first line of the text

// For returns the declarations in a help text.
func For(usage string) *Spec {
	key, _, _ := strings.Cut(usage, "\n")
	if spec, ok := specs.Load(key); ok {
		return spec.(*Spec)
	}
	spec := &Spec{}
	for line := range strings.Lines(usage) {
		if list, ok := strings.CutPrefix(line, "Unsupported:"); ok {
			for _, text := range strings.Fields(list) {
				spec.spellings = append(spec.spellings, spelling{text: text, name: text, argument: optional, unsupported: true})
			}
		} else if list, ok := strings.CutPrefix(line, "To undo:"); ok {
			for _, text := range strings.Fields(list) {
				opposite := spec.find(strings.Replace("--no-"+text[2:], "no-no-", "", 1))
				spec.spellings = append(spec.spellings, spelling{text: text, name: opposite.name, undoes: true})
			}
		} else if text := strings.TrimSpace(line); line[0] == ' ' && strings.HasPrefix(text, "-") {
			names, _, _ := strings.Cut(text, "  ")
			spec.declare(names)
		}
	}
	for _, name := range []string{"help", "version"} {
		if spec.find("--"+name) == nil {
			spec.declare("--" + name)
		}
	}
	spec.names = make(map[string]bool, len(spec.spellings))
	for _, sp := range spec.spellings {
		spec.names[sp.name] = true
	}
	specs.Store(key, spec)
	return spec
}

func (s *Spec) declare(names string) {
	first, shared := len(s.spellings), none
	for text := range strings.SplitSeq(names, ", ") {
		sp := spelling{text: text}
		if i := strings.IndexAny(text, "[= "); i > 0 {
			if sp.text, sp.argument = text[:i], required; text[i] == '[' {
				sp.argument = optional
			} else {
				shared = required
			}
		}
		s.spellings = append(s.spellings, sp)
	}
	for i := first; i < len(s.spellings); i++ {
		sp := &s.spellings[i]
		sp.name = strings.TrimLeft(s.spellings[first].text, "-")
		sp.argument = max(sp.argument, shared)
	}
}

func (s *Spec) find(text string) *spelling {
	for i := range s.spellings {
		if s.spellings[i].text == text {
			return &s.spellings[i]
		}
	}
	return nil
}

// Declares reports whether name is what some option is known by.
func (s *Spec) Declares(name string) bool { return s.names[name] }

// An Option is one use of an option.
type Option struct {
	Name     string
	Value    string
	HasValue bool
	Position int // how many operands came before it
}

// Unsupported is the error for an option that the real command has.
type Unsupported string

func (u Unsupported) Error() string { return string(u) + " is not supported" }

// Parse splits args. With leading set, the first operand ends the options.
func (s *Spec) Parse(args []string, leading bool) (options []Option, operands []string, err error) {
	for len(args) > 0 && err == nil {
		arg := args[0]
		switch args = args[1:]; {
		case arg == "--":
			return options, append(operands, args...), nil
		case len(arg) < 2 || arg[0] != '-':
			if operands = append(operands, arg); leading {
				return options, append(operands, args...), nil
			}
		case arg[1] == '-':
			option := Option{Position: len(operands)}
			var undoes bool
			if args, undoes, err = s.parseLong(&option, arg, args); undoes {
				options = slices.DeleteFunc(options, func(earlier Option) bool { return earlier.Name == option.Name })
			} else if err == nil {
				options = append(options, option)
			}
		default:
			for rest := arg[1:]; rest != "" && err == nil; {
				option := Option{Position: len(operands)}
				if rest, args, err = s.parseShort(&option, rest, args); err == nil {
					options = append(options, option)
				}
			}
		}
	}
	return options, operands, err
}

func (s *Spec) parseShort(o *Option, cluster string, args []string) (string, []string, error) {
	if rest := strings.TrimLeft(cluster, "0123456789"); rest != cluster && s.find("-NUM") != nil {
		o.Name, o.Value, o.HasValue = "NUM", cluster[:len(cluster)-len(rest)], true
		return rest, args, nil
	}
	sp, rest := s.find("-"+cluster[:1]), cluster[1:]
	switch {
	case sp == nil:
		return "", nil, fmt.Errorf("invalid option -- '%s'", cluster[:1])
	case sp.unsupported:
		return "", nil, Unsupported(sp.text)
	}
	switch o.Name = sp.name; {
	case sp.argument == none:
		return rest, args, nil
	case rest != "":
		o.Value, o.HasValue = rest, true
	case sp.argument == required && len(args) == 0:
		return "", nil, fmt.Errorf("option requires an argument -- '%s'", cluster[:1])
	case sp.argument == required:
		o.Value, o.HasValue, args = args[0], true, args[1:]
	}
	return "", args, nil
}

func (s *Spec) parseLong(o *Option, arg string, args []string) (rest []string, undoes bool, err error) {
	var text string
	text, o.Value, o.HasValue = strings.Cut(arg, "=")
	sp := s.find(text)
	if sp == nil {
		ambiguous, possibilities := false, ""
		for i, other := range s.spellings {
			if strings.HasPrefix(other.text, text) {
				ambiguous = ambiguous || sp != nil && sp.name != other.name
				sp, possibilities = &s.spellings[i], possibilities+" '"+other.text+"'"
			}
		}
		if ambiguous {
			return nil, false, fmt.Errorf("option '%s' is ambiguous; possibilities:%s", arg, possibilities)
		}
	}
	switch {
	case sp == nil:
		return nil, false, fmt.Errorf("unrecognized option '%s'", arg)
	case sp.unsupported:
		return nil, false, Unsupported(sp.text)
	case sp.argument == none && o.HasValue:
		return nil, false, fmt.Errorf("option '%s' doesn't allow an argument", sp.text)
	case sp.argument == required && !o.HasValue && len(args) == 0:
		return nil, false, fmt.Errorf("option '%s' requires an argument", sp.text)
	case sp.argument == required && !o.HasValue:
		o.Value, o.HasValue, args = args[0], true, args[1:]
	}
	o.Name = sp.name
	return args, sp.undoes, nil
}
