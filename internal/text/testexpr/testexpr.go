// Package testexpr evaluates the expressions of test and [, for the builtin and the program.
package testexpr

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// A Tester evaluates tests for a process.
type Tester struct {
	P     *proc.Proc
	Shell func(op byte, operand string) bool // answers -o, -v and -R; nil outside the shell
}

// IsUnary reports whether op takes one operand.
func IsUnary(op string) bool {
	return len(op) == 2 && op[0] == '-' && strings.IndexByte("abcdefghknoprstuvwxzGLNORS", op[1]) >= 0
}

// IsBinary reports whether op takes two operands.
func IsBinary(op string) bool {
	switch op {
	case "=", "==", "!=", "<", ">", "-nt", "-ot", "-ef":
		return true
	}
	return IsNumeric(op)
}

// IsNumeric reports whether op compares integers.
func IsNumeric(op string) bool {
	return op == "-eq" || op == "-ne" || op == "-lt" || op == "-le" || op == "-gt" || op == "-ge"
}

// Compare applies a numeric operator.
func Compare(op string, a, b int64) bool {
	switch order := cmp.Compare(a, b); op {
	case "-eq":
		return order == 0
	case "-ne":
		return order != 0
	case "-lt":
		return order < 0
	case "-le":
		return order <= 0
	case "-gt":
		return order > 0
	default:
		return order >= 0
	}
}

// Unary applies an operator, given by its letter.
func (t Tester) Unary(op byte, operand string) bool {
	switch op {
	case 'n':
		return operand != ""
	case 'z':
		return operand == ""
	case 't':
		fd, err := strconv.Atoi(operand)
		return err == nil && t.P.Descriptor(fd).Terminal() != nil
	case 'o', 'v', 'R':
		return t.Shell != nil && t.Shell(op, operand)
	}
	t.P.Meter.Work(10)
	if i := strings.IndexByte("xwr", op); i >= 0 {
		return t.P.FS.Access(operand, vfs.Executable<<i) == nil
	}
	if op == 'h' || op == 'L' {
		info, err := t.P.FS.Lstat(operand)
		return err == nil && info.IsSymlink()
	}
	info, err := t.P.FS.Stat(operand)
	if err != nil {
		return false
	}
	if i := strings.IndexByte("fdpScb", op); i >= 0 {
		return info.Mode().Type() == [...]fs.FileMode{0, fs.ModeDir, fs.ModeNamedPipe, fs.ModeSocket, fs.ModeDevice | fs.ModeCharDevice, fs.ModeDevice}[i]
	}
	switch op {
	case 'k', 'g', 'u':
		return vfs.UnixMode(info.Mode())&(0o1000<<strings.IndexByte("kgu", op)) != 0
	case 's':
		return info.Size() > 0
	case 'O', 'G':
		return info.UID == vfs.UID
	case 'N':
		return info.ModTime().After(info.AccessTime())
	}
	return true
}

// Binary applies an operator that is not numeric.
func (t Tester) Binary(left, op, right string) bool {
	switch op {
	case "=", "==":
		return left == right
	case "!=":
		return left != right
	case "<":
		return left < right
	case ">":
		return left > right
	case "-ot":
		left, right = right, left
	}
	a, errA := t.P.FS.Stat(left)
	b, errB := t.P.FS.Stat(right)
	if op == "-ef" {
		return errA == nil && errB == nil && a.Same(b)
	}
	return errA == nil && (errB != nil || a.ModTime().After(b.ModTime()))
}

// Run evaluates a command line whose first word is test or [.
func (t Tester) Run(args []string) (bool, error) {
	if last := len(args) - 1; strings.HasSuffix(args[0], "[") {
		if last == 0 || args[last] != "]" {
			return false, fmt.Errorf("missing %s", t.show("]", "`]'"))
		}
		args = args[:last]
	}
	e := evaluation{Tester: t, args: args[1:]}
	result := e.counted(e.args)
	return result, e.err
}

// show returns a word as the program quotes it, or as the builtin does.
func (t Tester) show(word, inShell string) string {
	if t.Shell == nil {
		return quote.Curly(word)
	}
	return inShell
}

type evaluation struct {
	Tester
	args []string // not yet read
	err  error
}

func (e *evaluation) fail(format string, args ...any) bool {
	if e.args = nil; e.err == nil {
		e.err = fmt.Errorf(format, args...)
	}
	return false
}

// counted follows POSIX's rules for up to four arguments, which go by their number.
func (e *evaluation) counted(args []string) bool {
	switch n := len(args); {
	case n < 2:
		return n == 1 && args[0] != ""
	case n == 3 && IsBinary(args[1]):
		return e.binary(args[0], args[1], args[2])
	case n == 3 && args[1] == "-a":
		return args[0] != "" && args[2] != ""
	case n == 3 && args[1] == "-o":
		return args[0] != "" || args[2] != ""
	case n <= 4 && args[0] == "!":
		return !e.counted(args[1:])
	case n == 2 && IsUnary(args[0]):
		return e.Unary(args[0][1], args[1])
	case n == 2:
		return e.fail("%s: unary operator expected", e.show(args[0], args[0]))
	case n <= 4 && args[0] == "(" && args[n-1] == ")":
		return e.counted(args[1 : n-1])
	case n == 3:
		return e.fail("%s: binary operator expected", e.show(args[1], args[1]))
	}
	result := e.or()
	if len(e.args) > 0 && strings.HasPrefix(e.args[0], "-") {
		return e.fail("syntax error: `%s' unexpected", e.args[0])
	} else if len(e.args) > 0 {
		return e.fail("too many arguments")
	}
	return result
}

func (e *evaluation) accept(word string) bool {
	found := len(e.args) > 0 && e.args[0] == word
	if found {
		e.args = e.args[1:]
	}
	return found
}

func (e *evaluation) or() bool {
	result := e.and()
	for e.accept("-o") {
		result = e.and() || result
	}
	return result
}

func (e *evaluation) and() bool {
	result := e.term()
	for e.accept("-a") {
		result = e.term() && result
	}
	return result
}

func (e *evaluation) term() bool {
	e.P.Meter.Call()
	defer e.P.Meter.Return()
	switch args := e.args; {
	case len(args) == 0:
		return e.fail("argument expected")
	case e.accept("!"):
		return !e.term()
	case e.accept("("):
		if end := slices.Index(e.args[:min(len(e.args), 4)], ")"); end > 0 && !slices.Contains(e.args[:end], "(") {
			inner := e.args[:end]
			e.args = e.args[end+1:]
			return e.counted(inner)
		}
		result := e.or()
		return (e.accept(")") || e.fail("`)' expected")) && result
	case len(args) > 2 && IsBinary(args[1]):
		e.args = args[3:]
		return e.binary(args[0], args[1], args[2])
	case len(args) > 1 && IsUnary(args[0]):
		e.args = args[2:]
		return e.Unary(args[0][1], args[1])
	default:
		e.args = args[1:]
		return args[0] != ""
	}
}

func (e *evaluation) binary(left, op, right string) bool {
	if !IsNumeric(op) {
		return e.Binary(left, op, right)
	}
	return Compare(op, e.integer(left), e.integer(right))
}

func (e *evaluation) integer(text string) int64 {
	n, err := strconv.ParseInt(strings.TrimRight(strings.TrimLeft(text, " \t\n"), " \t"), 10, 64)
	if err != nil && e.Shell == nil {
		e.fail("invalid integer %s", quote.Curly(text))
	} else if err != nil {
		e.fail("%s: integer expression expected", text)
	}
	return n
}
