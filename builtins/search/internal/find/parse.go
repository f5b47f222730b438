package find

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

func (f *finder) peek() string {
	if len(f.args) == 0 {
		return ""
	}
	return f.args[0]
}

func (f *finder) accept(words ...string) bool {
	found := slices.Contains(words, f.peek())
	if found {
		f.args = f.args[1:]
	}
	return found
}

// argument takes one for the current test or action.
func (f *finder) argument() string {
	if len(f.args) == 0 {
		f.p.Fatalf("missing argument to `%s'", f.last)
	}
	arg := f.args[0]
	f.args = f.args[1:]
	f.p.Meter.Reserve(budget.Times(len(arg), 32))
	return arg
}

func (f *finder) invalid(arg string) { f.p.Fatalf("invalid argument `%s' to `%s'", arg, f.last) }

func startsExpression(arg string) bool {
	return len(arg) > 1 && arg[0] == '-' || arg == "(" || arg == "!"
}

// parse reads the command line, and returns where the walks start.
func (f *finder) parse() (roots []string) {
	for !f.accept("--") {
		if i := slices.Index([]string{"-P", "-H", "-L"}, f.peek()); i >= 0 {
			f.follow = proc.Follow(i)
		} else if f.peek() == "-D" {
			f.p.Unsupported("-D")
		} else if !strings.HasPrefix(f.peek(), "-O") {
			break
		}
		f.args = f.args[1:]
	}
	for len(f.args) > 0 && !startsExpression(f.peek()) {
		roots, f.args = append(roots, f.args[0]), f.args[1:]
	}
	if f.expression = always; len(f.args) > 0 {
		f.expression = f.list()
	}
	if len(f.args) > 0 {
		f.p.Fatalf("you have too many ')'")
	}
	if f.used["-delete"] && f.used["-prune"] && !f.used["-depth"] {
		f.p.Fatalf("The -delete action automatically turns on -depth, but -prune does nothing when -depth is in effect.  " +
			"If you want to carry on anyway, just explicitly use the -depth option.")
	}
	if selects, show := f.expression, f.printName(f.p.Stdout, '\n'); !f.hasAction {
		f.expression = func(n *proc.Node) bool { return selects(n) && show(n) }
	}
	if f.used["-files0-from"] {
		return f.listedRoots(roots)
	} else if roots == nil {
		return []string{"."}
	}
	return roots
}

func (f *finder) listedRoots(operands []string) []string {
	if operands != nil {
		f.p.Notef("extra operand %s", quote.Curly(operands[0]))
		f.p.Fatalf("file operands cannot be combined with -files0-from")
	}
	text, err := f.p.ReadFile(f.rootsFrom)
	if err != nil {
		f.p.Fatalf("cannot open %s for reading: %v", quote.Curly(f.rootsFrom), err)
	} else if text == "" {
		return nil
	}
	f.p.Meter.Reserve(budget.Times(strings.Count(text, "\x00"), 16))
	return strings.Split(strings.TrimSuffix(text, "\x00"), "\x00")
}

func always(*proc.Node) bool { return true }

// chain parses operands for as long as joined takes an operator, and evaluates them until one gives stop.
func (f *finder) chain(operand func() test, joined func() bool, stops func(bool) bool) test {
	tests := []test{operand()}
	for joined() {
		tests = append(tests, operand())
	}
	if len(tests) == 1 {
		return tests[0]
	}
	return func(n *proc.Node) (result bool) {
		f.p.Meter.Work(len(tests))
		for _, t := range tests {
			if result = t(n); stops(result) || f.quit {
				break
			}
		}
		return result
	}
}

// operator takes one of the words, which must have an expression after it.
func (f *finder) operator(words ...string) bool {
	word := f.peek()
	if !f.accept(words...) {
		return false
	} else if len(f.args) == 0 {
		f.p.Fatalf("expected an expression after '%s'", word)
	} else if f.peek() == ")" {
		f.p.Fatalf("expected an expression between '%s' and ')'", word)
	}
	return true
}

func (f *finder) list() test {
	return f.chain(f.disjunction, func() bool { return f.operator(",") }, func(bool) bool { return false })
}

func (f *finder) disjunction() test {
	return f.chain(f.conjunction, func() bool { return f.operator("-o", "-or") }, func(result bool) bool { return result })
}

func (f *finder) conjunction() test {
	joined := func() bool {
		return f.operator("-a", "-and") || len(f.args) > 0 && !slices.Contains([]string{"-o", "-or", ",", ")"}, f.peek())
	}
	return f.chain(f.unary, joined, func(result bool) bool { return !result })
}

func (f *finder) unary() test {
	f.p.Meter.Enter()
	defer f.p.Meter.Leave()
	f.p.Meter.Reserve(256)
	word := f.peek()
	switch {
	case f.operator("!", "-not"):
		inner := f.unary()
		return func(n *proc.Node) bool { return !inner(n) }
	case f.accept("("):
		if len(f.args) == 0 {
			f.p.Fatalf("invalid expression; expected to find a ')' but didn't see one. Perhaps you need an extra predicate after '('")
		} else if f.peek() == ")" {
			f.p.Fatalf("invalid expression; empty parentheses are not allowed.")
		}
		inner := f.list()
		if !f.accept(")") {
			f.p.Fatalf("invalid expression; I was expecting to find a ')' somewhere but did not see one.")
		}
		return inner
	case f.accept("-o", "-or", "-a", "-and", ","):
		f.p.Fatalf("invalid expression; you have used a binary operator '%s' with nothing before it.", word)
	case !startsExpression(word):
		f.p.Warnf("paths must precede expression: `%s'", word)
		if _, err := f.p.FS.Stat(word); err == nil {
			f.p.Notef("possible unquoted pattern after predicate `%s'?", f.last)
		}
		panic(proc.Exit(1))
	}
	f.last, f.args, f.used[word] = word, f.args[1:], true
	for _, parse := range [...]func(string) test{f.nameTest, f.infoTest, f.timeTest, f.action, f.option} {
		if t := parse(word); t != nil {
			return t
		}
	}
	f.p.Fatalf("unknown predicate `%s'", word)
	return nil
}

func (f *finder) option(word string) test {
	switch word {
	case "-maxdepth":
		f.maxDepth = f.depth()
	case "-mindepth":
		f.minDepth = f.depth()
	case "-depth", "-d":
		f.depthFirst = true
	case "-follow":
		f.follow = proc.FollowAll
	case "-xdev", "-mount":
		f.oneDisk = true
	case "-ignore_readdir_race", "-noignore_readdir_race":
		f.ignoreRaces = word[1] == 'i'
	case "-daystart":
		year, month, day := f.now.Date()
		f.dayEnd = time.Date(year, month, day+1, 0, 0, 0, 0, f.now.Location())
	case "-regextype":
		f.syntax = f.regexType(f.argument())
	case "-files0-from":
		f.rootsFrom = f.argument()
	case "-fstype":
		matches := f.argument() == "overlay" // as df says of every mount
		return func(*proc.Node) bool { return matches }
	case "-context":
		f.p.Unsupported(word)
	case "-noleaf", "-warn", "-nowarn", "-true":
	default:
		return nil
	}
	return always
}

func (f *finder) depth() int {
	arg := f.argument()
	n, err := strconv.ParseUint(arg, 10, 31)
	if err != nil {
		f.p.Fatalf("Expected a positive decimal integer argument to %s, but got %s", f.last, quote.Curly(arg))
	}
	return int(n)
}

func (f *finder) regexType(name string) regex.Syntax {
	names := strings.Fields("findutils-default ed emacs gnu-awk grep posix-awk awk posix-basic posix-egrep egrep posix-extended posix-minimal-basic sed")
	switch {
	case !slices.Contains(names, name):
		f.p.Fatalf("Unknown regular expression type %s; valid types are ‘%s’.", quote.Curly(name), strings.Join(names, "’, ‘"))
	case name == "emacs" || name == "findutils-default":
		return regex.Emacs
	case strings.HasSuffix(name, "awk"):
		return regex.Awk
	case strings.HasSuffix(name, "egrep") || name == "posix-extended":
		return regex.Extended
	}
	return regex.Basic
}
