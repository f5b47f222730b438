package lang

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/lang/internal/jq"
	"github.com/vsh/vsh/proc"
)

const jqUsage = `jq [OPTION]... FILTER [FILE]...
Run a filter, in the language of jq 1.7.1, on each JSON text of the files or of standard input.

  -n, --null-input         run once, on null
  -R, --raw-input          take each line as a string
  -s, --slurp              take all inputs as one array, or with -R one string
  -c, --compact-output     print each result on one line
  -r, --raw-output         print strings without quotes or escapes
  -j, --join-output        the same, and without newlines
      --raw-output0        the same, with NUL after each result
  -a, --ascii-output       escape all but ASCII
  -S, --sort-keys          print the keys of objects in order
  -C, --color-output       print in colour
  -M, --monochrome-output  do not
      --tab                indent with tabs
      --indent=N           indent with N spaces, up to 7
      --unbuffered         flush the output after each result
  -b, --binary             ignored
      --stream             take the input as events of [path, leaf]
      --stream-errors      the same, with a syntax error as a last event
      --seq                texts are preceded by the record separator
  -f, --from-file          FILTER names a file that holds the filter
  -L DIR                   look for modules in DIR
  -e, --exit-status        fail if the last result is false or null, or there is none
      --arg                NAME TEXT: set $NAME to a string
      --argjson            NAME JSON: set $NAME to a value
      --slurpfile          NAME FILE: set $NAME to an array of the file's values
      --rawfile            NAME FILE: set $NAME to the file's text
      --args               later operands are strings for $ARGS.positional
      --jsonargs           later operands are values for $ARGS.positional
  -V, --version            print the version of the language

Unsupported: --run-tests --debug-dump-disasm --debug-trace --build-configuration
`

// jqOptions is a command line. GNU's rules do not fit it: some options take two arguments, and "-1" is a filter.
type jqOptions struct {
	p                 *proc.Proc
	e                 *jq.Machine
	given             map[string]bool // by long name
	filter, indent    string
	files, libraries  []string
	named, positional []jq.Value
}

func (o *jqOptions) has(name string) bool { return o.given[name] }

func (o *jqOptions) usagef(format string, args ...any) {
	o.p.Fatalf("%s\nUse jq --help for help with command-line options,\nor see the jq manpage, or online docs  at https://jqlang.github.io/jq",
		fmt.Sprintf(format, args...))
}

func parseJQOptions(p *proc.Proc, e *jq.Machine) *jqOptions {
	o := &jqOptions{p: p, e: e, given: map[string]bool{}, indent: "  "}
	hasFilter := false
	for args := p.Args[1:]; len(args) > 0; {
		arg := args[0]
		args = args[1:]
		switch isOption := len(arg) > 1 && arg[0] == '-' && !o.has(""); {
		case isOption && arg[1] == '-':
			args = o.apply(arg[2:], args)
		case isOption && arg[1]|0x20-'a' < 26:
			args = o.applyLetters(arg, args)
		case !hasFilter:
			o.filter, hasFilter = arg, true
		case o.has("args"):
			o.positional = append(o.positional, e.Keep(e.String([]byte(arg))))
		case o.has("jsonargs"):
			o.positional = append(o.positional, o.parse("jsonargs", arg))
		default:
			o.files = append(o.files, arg)
		}
	}
	return o
}

func (o *jqOptions) applyLetters(arg string, rest []string) []string {
	if dir, ok := strings.CutPrefix(arg, "-L"); ok {
		if dir == "" && len(rest) == 0 {
			o.usagef("-L takes a parameter: (e.g. -L /search/path or -L/search/path)")
		} else if dir == "" {
			dir, rest = rest[0], rest[1:]
		}
		o.libraries = append(o.libraries, dir)
		return rest
	}
	for _, letter := range arg[1:] {
		_, declaration, found := strings.Cut(jqUsage+"  -h, --help ", "  -"+string(letter)+", --")
		if !found {
			o.usagef("Unknown option %s", arg)
		}
		rest = o.apply(declaration[:strings.IndexByte(declaration, ' ')], rest)
	}
	return rest
}

// apply takes a long option, and returns the arguments that it leaves.
func (o *jqOptions) apply(name string, rest []string) []string {
	switch o.given[name] = true; name {
	case "":
	case "help", "run-tests", "debug-dump-disasm", "debug-trace", "build-configuration":
		o.p.Args = []string{o.p.Args[0], "--" + name}
		o.p.Options(jqUsage)
	case "args":
		o.given["jsonargs"] = false
	case "jsonargs":
		o.given["args"] = false
	case "compact-output":
		o.indent = ""
	case "tab":
		o.indent = "\t"
	case "indent":
		if len(rest) == 0 {
			o.usagef("--indent takes one parameter")
		}
		n, err := strconv.Atoi(rest[0])
		if err != nil || n < -1 || n > 7 {
			o.usagef("--indent takes a number between -1 and 7")
		} else if o.indent = "\t"; n >= 0 {
			o.indent = strings.Repeat(" ", n)
		}
		return rest[1:]
	case "arg", "argjson", "slurpfile", "rawfile":
		if len(rest) < 2 {
			what := map[string]string{"arg": "value", "argjson": "text", "slurpfile": "filename", "rawfile": "filename"}[name]
			o.usagef("--%s takes two parameters (e.g. --%s varname %s)", name, name, what)
		}
		if !o.isNamed(rest[0]) {
			o.named = append(o.named, rest[0], o.variable(name, rest[0], rest[1]))
		}
		return rest[2:]
	default:
		if strings.Contains(name, " ") || !strings.Contains(jqUsage, " --"+name+"  ") {
			o.usagef("Unknown option --%s", name)
		}
	}
	return rest
}

func (o *jqOptions) isNamed(name string) bool {
	for pair := range slices.Chunk(o.named, 2) {
		if pair[0] == name {
			return true
		}
	}
	return false
}

func (o *jqOptions) parse(option, text string) jq.Value {
	v, err := o.e.Parse(text)
	if err != nil {
		o.usagef("invalid JSON text passed to --%s", option)
	}
	return o.e.Keep(v)
}

func (o *jqOptions) variable(option, name, arg string) jq.Value {
	switch option {
	case "arg":
		return o.e.Keep(o.e.String([]byte(arg)))
	case "argjson":
		return o.parse(option, arg)
	}
	text, err := o.p.ReadFile(arg)
	if err != nil {
		o.p.Fatalf("Bad JSON in --%s %s %s: Could not open %s: %s", option, name, arg, arg, err)
	} else if option == "rawfile" {
		return o.e.Keep(o.e.String([]byte(text)))
	}
	v, err := o.e.ParseAll([]byte(text))
	if err != nil {
		o.p.Fatalf("Bad JSON in --%s %s %s: %v", option, name, arg, err)
	}
	return o.e.Keep(v)
}

// variables returns an object of the program's global variables.
func (o *jqOptions) variables() jq.Value {
	args := o.e.Object("positional", o.e.Array(o.positional...), "named", o.e.Object(o.named...))
	return o.e.Object(append(o.named, "ARGS", args)...)
}
