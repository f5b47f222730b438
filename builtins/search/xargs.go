package search

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const xargsUsage = `xargs [OPTION]... [COMMAND [ARGUMENT]...]
Run COMMAND, or echo, with more arguments from standard input.

  -0, --null                    items end in NUL, and quotes are not special
  -d, --delimiter=CHAR          items end in CHAR, and quotes are not special
  -a, --arg-file=FILE           read the items from FILE
  -E END                        stop at the item END
  -e[END], --eof[=END]          the same
  -I TEXT                       run once for each line, put in place of TEXT
  -i[TEXT], --replace[=TEXT]    the same, where TEXT is {} unless given
  -L LINES                      use at most LINES lines for each command
  -l[LINES], --max-lines[=LINES]  the same, where LINES is 1 unless given
  -n, --max-args=COUNT          use at most COUNT items for each command
  -s, --max-chars=SIZE          use at most SIZE bytes for each command
  -x, --exit                    fail if COUNT items do not fit
  -P, --max-procs=COUNT         run COUNT commands at once, or many for 0
      --process-slot-var=NAME   give each of them its own number in NAME
  -r, --no-run-if-empty         run nothing if there are no items
  -t, --verbose                 print each command on standard error
      --show-limits             print the size of command that is used on standard error
Unsupported: -o --open-tty -p --interactive
`

// maxAtOnce keeps -P well inside the limit on processes.
const maxAtOnce = 32

type commandBuilder struct {
	p                          *proc.Proc
	o                          *proc.Options
	command                    []string
	replace                    string
	maxItems, maxLines, maxLen int

	items           []string
	size, lines     int
	started         bool
	slots           []*proc.Proc
	names           []string // of the commands in the slots
	stopped, warned bool
}

func xargs(p *proc.Proc) error {
	o := p.LeadingOptions(xargsUsage)
	b := &commandBuilder{p: p, o: o, command: o.Args, maxLen: 128 << 10}
	if len(b.command) == 0 {
		b.command = []string{"echo"}
	}
	if b.readLimits(); o.Has("show-limits") {
		_, _ = fmt.Fprintf(p.Stderr, "Size of command buffer we are actually using: %d\nMaximum parallelism (--max-procs must be no greater): %d\n", b.maxLen, maxAtOnce)
	}
	in, err := p.Input(o.Value("a", "-"))
	if err != nil {
		p.Fatalf("Cannot open input file %s: %v", quote.Curly(o.Value("a", "")), err)
	}
	if b.reset(); b.size > b.maxLen {
		p.Fatalf("cannot fit single argument within argument list size limit")
	}
	defer b.waitUntil(0) // commands that have started may finish, even after an error
	if option, delimited := o.Get("0", "d"); delimited {
		if end, _ := o.Get("E", "e"); end.Value != "" {
			p.Notef("warning: the -E option has no effect if -0 or -d is used.\n")
		}
		for item := range in.Lines(parseDelimiter(p, option)) {
			b.add(item, true)
		}
	} else {
		b.split(in)
	}
	if len(b.items) > 0 || !b.started && !o.Has("r") && b.replace == "" {
		b.run()
	}
	return in.Close()
}

func parseDelimiter(p *proc.Proc, option proc.Option) byte {
	text := option.Value
	switch {
	case option.Name == "0":
		return 0
	case len(text) == 1:
		return text[0]
	case !strings.HasPrefix(text, `\`):
		p.Fatalf("Invalid input delimiter specification %s: the delimiter must be either a single character or an escape sequence starting with \\.", text)
	}
	decoded, _ := printf.Unescape(nil, text, printf.ANSIC)
	if len(decoded) != 1 {
		p.Fatalf("Invalid escape sequence %s in input delimiter specification.", text)
	}
	return decoded[0]
}

func (b *commandBuilder) number(option proc.Option, least int) int {
	n, err := strconv.Atoi(option.Value)
	if errors.Is(err, strconv.ErrSyntax) {
		b.p.Usagef("invalid number \"%s\" for -%s option", option.Value, option.Name)
	} else if n < least {
		b.p.Usagef("value %s for -%s option should be >= %d", option.Value, option.Name, least)
	}
	return n
}

func (b *commandBuilder) readLimits() {
	atOnce, previous := 1, ""
	// choose drops whichever of -I, -L and -n came before.
	choose := func(mode, name string) {
		if previous != "" && previous != mode {
			b.p.Notef("warning: options %s and %s are mutually exclusive, ignoring previous %[1]s value", previous, name)
		}
		previous, b.replace, b.maxItems, b.maxLines = mode, "", math.MaxInt, math.MaxInt
	}
	choose("", "")
	for _, option := range b.o.All {
		switch option.Name {
		case "I", "i":
			choose("--replace", "--replace/-I/-i")
			b.replace, b.maxItems = cmp.Or(option.Value, "{}"), 1
		case "L", "l":
			lines := 1
			if option.HasValue {
				lines = b.number(option, 1)
			}
			choose("--max-lines", map[string]string{"L": "-L", "l": "--max-lines/-l"}[option.Name])
			b.maxLines = lines
		case "n":
			if n := b.number(option, 1); n > 1 || b.replace == "" {
				choose("--max-args", "--max-args/-n")
				b.maxItems = n
			}
		case "s":
			b.maxLen = min(b.number(option, 1), 2<<20)
		case "P":
			atOnce = min(cmp.Or(b.number(option, 0), maxAtOnce), maxAtOnce)
		}
	}
	b.slots, b.names = make([]*proc.Proc, atOnce), make([]string, atOnce)
	b.p.Meter.Reserve(8 * b.maxLen)
}

// split reads items that are separated by blanks, and may be quoted.
func (b *commandBuilder) split(in *proc.Input) {
	end, _ := b.o.Get("E", "e")
	var item []byte
	var quoteMark byte
	begun, escaped := false, false
	finish := func(endsLine bool) (stop bool) {
		if end.Value != "" && string(item) == end.Value {
			return true
		}
		b.add(item, endsLine)
		item, begun = item[:0], false
		return false
	}
	for c, err := in.ReadByte(); err == nil && (c != '\n' || quoteMark == 0); c, err = in.ReadByte() {
		switch {
		case escaped:
			item, escaped = append(item, c), false
		case quoteMark != 0 && c == quoteMark:
			quoteMark = 0
		case quoteMark != 0:
			item = append(item, c)
		case !begun && (c == ' ' || c >= '\t' && c <= '\r'):
		case c == '\n' || (c == ' ' || c == '\t') && b.replace == "":
			if finish(c == '\n') {
				return
			}
		case c == '\\':
			escaped, begun = true, true
		case c == '\'' || c == '"':
			quoteMark, begun = c, true
		default:
			item, begun = append(item, c), true
		}
		if len(item) > b.maxLen {
			b.fail("argument line too long")
		}
	}
	if quoteMark != 0 {
		b.fail("unmatched " + map[byte]string{'"': "double", '\'': "single"}[quoteMark] +
			" quote; by default quotes are special to xargs unless you use the -0 option")
	} else if len(item) > 0 {
		finish(true)
	}
}

// fail ends the command after it has used the items that came before the fault.
func (b *commandBuilder) fail(message string) {
	if len(b.items) > 0 && b.maxLines == math.MaxInt {
		b.run()
	}
	b.p.Fatalf("%s", message)
}

func (b *commandBuilder) reset() {
	b.items, b.lines, b.size = nil, 0, 0
	for _, arg := range b.command {
		b.size += len(arg) + 1
	}
}

func (b *commandBuilder) add(item []byte, endsLine bool) {
	if before, _, found := bytes.Cut(item, []byte{0}); found {
		if item = before; !b.warned && !b.o.Has("d") {
			b.p.Notef("WARNING: a NUL character occurred in the input.  It cannot be passed through in the argument list.  Did you mean to use the --null option?")
			b.warned = true
		}
	}
	if b.size+len(item) >= b.maxLen && len(b.items) > 0 {
		if b.maxLines != math.MaxInt || b.o.Has("x") && b.maxItems != math.MaxInt {
			b.p.Fatalf("argument list too long")
		}
		b.run()
	}
	if b.size += len(item) + 1; b.size > b.maxLen {
		b.p.Fatalf("argument line too long")
	}
	if b.items = append(b.items, string(item)); endsLine {
		b.lines++
	}
	if len(b.items) == b.maxItems || b.lines == b.maxLines {
		b.run()
	}
}

func (b *commandBuilder) arguments() []string {
	if b.replace == "" {
		return slices.Concat(b.command, b.items)
	}
	args, size := slices.Clone(b.command), 0
	for i, arg := range args[1:] {
		if size += budget.Times(strings.Count(arg, b.replace), len(b.items[0])); size > b.maxLen {
			b.p.Fatalf("command too long")
		}
		args[i+1] = strings.ReplaceAll(arg, b.replace, b.items[0])
	}
	return args
}

func (b *commandBuilder) run() {
	p, args := b.p, b.arguments()
	b.reset()
	b.waitUntil(len(b.slots) - 1)
	b.checkStopped()
	if b.started = true; b.o.Has("t") {
		words := make([]string, len(args))
		for i, arg := range args {
			words[i] = quote.ShellEscape.Quote(arg)
		}
		_, _ = p.Stderr.WriteString(strings.Join(words, " ") + "\n")
	}
	command, err := p.Find(args)
	if execErr := (*proc.ExecError)(nil); errors.As(err, &execErr) {
		p.Notef("%s: %v", args[0], execErr.Err)
		panic(proc.Exit(execErr.Status()))
	}
	child, slot := p.Child(), slices.Index(b.slots, nil)
	if name := b.o.Value("process-slot-var", ""); name != "" {
		others := slices.DeleteFunc(slices.Clone(p.Env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		child.Env = append(others, name+"="+strconv.Itoa(slot))
	}
	if b.o.Value("a", "-") == "-" {
		null, _ := p.Open("/dev/null") // without it the child has no input at all, which does as well
		p.Give(child, 0, null)
	}
	if len(b.slots) > 1 {
		child.Start(command)
		b.slots[slot], b.names[slot] = child, args[0]
		return
	}
	child.Run(command)
	b.judge(child, args[0])
	b.checkStopped()
}

func (b *commandBuilder) checkStopped() {
	if b.stopped {
		b.waitUntil(0)
		panic(proc.Exit(b.p.Status))
	}
}

// waitUntil returns when no more than n commands are running.
func (b *commandBuilder) waitUntil(n int) {
	for len(b.slots) > 1 {
		running := slices.DeleteFunc(slices.Clone(b.slots), func(child *proc.Proc) bool { return child == nil })
		if len(running) <= n {
			return
		}
		if child := b.p.WaitAny(proc.Forever, running...); child != nil {
			slot := slices.Index(b.slots, child)
			b.slots[slot] = nil
			b.judge(child, b.names[slot])
		}
	}
}

// judge sets the status, which is that of the first failure.
func (b *commandBuilder) judge(child *proc.Proc, name string) {
	switch p := b.p; {
	case child.DeathSignal() != 0:
		p.Notef("%s: terminated by signal %d", name, child.DeathSignal())
		p.Status, b.stopped = cmp.Or(p.Status, 125), true
	case child.Status == 255:
		p.Notef("%s: exited with status 255; aborting", name)
		p.Status, b.stopped = cmp.Or(p.Status, 124), true
	case child.Status != 0 && !b.stopped:
		p.Status = 123
	}
}
