package proc

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/getopt"
	"github.com/vsh/vsh/internal/text/quote"
)

// Version is vsh's version.
const Version = "0.1.0"

// An Option is one use of an option, known by the first name in its declaration, without dashes.
type Option = getopt.Option

// Options is a parsed command line. A method that meets a bad value ends the command with GNU's message.
type Options struct {
	All  []Option // in the order given
	Args []string // the operands

	p    *Proc
	spec *getopt.Spec
}

// Options parses the command line by GNU's rules, and answers --help and --version. The help
// text is the declaration. Its first line is the synopsis, and each indented line that starts
// with a dash names an option, up to two spaces:
//
//	-n, --lines=NUM     takes an argument
//	-C NUM              takes an argument, and has no long name
//	    --color[=WHEN]  may take one
func (p *Proc) Options(usage string) *Options { return p.parseOptions(usage, false) }

// LeadingOptions is Options for a command whose first operand ends its options, such as env.
func (p *Proc) LeadingOptions(usage string) *Options { return p.parseOptions(usage, true) }

// AnswerHelp answers --help or --version if that is the only argument, for a command that has no other long options.
func (p *Proc) AnswerHelp(usage string) {
	if len(p.Args) == 2 && (p.Args[1] == "--help" || p.Args[1] == "--version") {
		p.Options(usage)
	}
}

func (p *Proc) parseOptions(usage string, leading bool) *Options {
	o := &Options{p: p, spec: getopt.For(usage)}
	p.meter.Work(len(p.Args))
	letters := 0 // each letter of a cluster may become an Option
	for _, arg := range p.Args {
		if len(arg) > 1 && arg[0] == '-' && arg[1] != '-' {
			letters += len(arg)
		}
	}
	p.meter.Fit(budget.Times(letters, 96))
	var err error
	o.All, o.Args, err = o.spec.Parse(p.Args[1:], leading)
	for _, option := range o.All {
		switch option.Name {
		case "help":
			p.Stdout.Print("Usage: ", usage)
			panic(Exit(0))
		case "version":
			p.Stdout.Println(p.Name(), " (vsh) ", Version)
			panic(Exit(0))
		}
	}
	if unsupported, ok := err.(getopt.Unsupported); ok {
		p.Unsupported(string(unsupported))
	} else if err != nil {
		p.Usagef("%v", err)
	}
	return o
}

// Get returns the last use of any of the named options.
func (o *Options) Get(names ...string) (Option, bool) {
	for _, name := range names {
		if !o.spec.Declares(name) {
			panic("option " + name + " is not declared")
		}
	}
	for _, option := range slices.Backward(o.All) {
		if slices.Contains(names, option.Name) {
			return option, true
		}
	}
	return Option{}, false
}

// Has reports whether any of the named options was given.
func (o *Options) Has(names ...string) bool {
	_, given := o.Get(names...)
	return given
}

// Last returns which of the named options came last, or "".
func (o *Options) Last(names ...string) string {
	option, _ := o.Get(names...)
	return option.Name
}

// Value returns an option's last argument, or fallback.
func (o *Options) Value(name, fallback string) string {
	if option, _ := o.Get(name); option.HasValue {
		return option.Value
	}
	return fallback
}

// Values returns an option's arguments.
func (o *Options) Values(name string) (values []string) {
	for _, option := range o.All {
		if option.Name == name {
			values = append(values, option.Value)
		}
	}
	return values
}

// Delimiter returns NUL if the named option was given, and otherwise a newline.
func (o *Options) Delimiter(name string) byte {
	if o.Has(name) {
		return 0
	}
	return '\n'
}

// Int returns an option's argument as a number that is no less than least. What names it in
// the message "invalid WHAT: ‘value’".
func (o *Options) Int(name string, fallback, least int, what string) int {
	n := fallback
	for text := range o.given(name) {
		var err error
		if n, err = strconv.Atoi(strings.TrimLeft(text, " \t")); err != nil && n != math.MaxInt || n < least {
			o.p.Fatalf("invalid %s: %s", what, quote.Curly(text))
		}
	}
	return n
}

// given ranges over an option's arguments. Those that a later one overrides must be valid too.
func (o *Options) given(name string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		if !o.Has(name) {
			return
		}
		for _, option := range o.All {
			if option.Name == name && option.HasValue && !yield(option.Value) {
				return
			}
		}
	}
}

// Choice returns the one of choices that an option's argument is, or abbreviates.
func (o *Options) Choice(name, long, fallback string, choices ...string) string {
	choice := fallback
	for text := range o.given(name) {
		choice = o.p.Choose(long, text, choices...)
	}
	return choice
}

// Choose returns the one of choices that value is, or abbreviates. A choice may be several
// words that mean the same, separated by spaces, and then the first is returned.
func (p *Proc) Choose(long, value string, choices ...string) string {
	var found []string
	list := ""
	for _, choice := range choices {
		words := strings.Split(choice, " ")
		if slices.Contains(words, value) {
			return words[0]
		}
		if list += "\n  - ‘" + strings.Join(words, "’, ‘") + "’"; strings.Contains(" "+choice, " "+value) {
			found = append(found, words[0])
		}
	}
	if fault := "invalid"; len(found) != 1 {
		if len(found) > 1 {
			fault = "ambiguous"
		}
		p.Usagef("%s argument %s for %s\nValid arguments are:%s", fault, quote.Curly(value), quote.Curly(long), list)
	}
	return found[0]
}

// Any is the most for Need that sets no bound.
const Any = math.MaxInt

// Need checks the number of operands, and returns them.
func (o *Options) Need(least, most int) []string {
	switch n := len(o.Args); {
	case n == 0 && least > 0:
		o.p.Usagef("missing operand")
	case n < least:
		o.p.Usagef("missing operand after %s", quote.Curly(o.Args[n-1]))
	case n > most:
		o.p.Usagef("extra operand %s", quote.Curly(o.Args[most]))
	}
	return o.Args
}

// Arg returns an operand, or fallback if there are not that many.
func (o *Options) Arg(i int, fallback string) string {
	if i < len(o.Args) {
		return o.Args[i]
	}
	return fallback
}
