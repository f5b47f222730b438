package awk

import (
	"math"
	"math/bits"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
)

// arity returns how many arguments a built-in function takes.
func arity(name string) (least, most int, ok bool) {
	switch name {
	case "rand", "systime":
		return 0, 0, true
	case "length", "srand", "fflush":
		return 0, 1, true
	case "strftime":
		return 0, 3, true
	case "int", "sqrt", "exp", "log", "sin", "cos", "tolower", "toupper", "system", "strtonum", "compl", "isarray", "typeof", "mkbool":
		return 1, 1, true
	case "close", "mktime":
		return 1, 2, true
	case "asort", "asorti":
		return 1, 3, true
	case "sprintf":
		return 1, math.MaxInt, true
	case "index", "atan2", "lshift", "rshift":
		return 2, 2, true
	case "substr", "match", "sub", "gsub":
		return 2, 3, true
	case "split", "patsplit":
		return 2, 4, true
	case "and", "or", "xor":
		return 2, math.MaxInt, true
	case "gensub":
		return 3, 4, true
	}
	return 0, 0, false
}

// isExtension reports whether a built-in function is gawk's own, and not of POSIX.
func isExtension(name string) bool {
	return strings.Contains(" systime strftime strtonum compl isarray typeof mkbool mktime asort asorti lshift rshift patsplit and or xor gensub ", " "+name+" ")
}

func builtinKind(name string) kind {
	switch name {
	case "substr", "sprintf", "tolower", "toupper", "gensub", "strftime", "typeof":
		return kindString
	}
	return kindNumber
}

// arg returns an argument, or the constant that stands for it when it is left out.
func (n *node) arg(i int, fallback value) *node {
	if i < len(n.args) {
		return n.args[i]
	}
	return &node{op: opConst, value: fallback}
}

// argOrRecord returns an argument, or $0.
func (n *node) argOrRecord(i int) *node {
	if i < len(n.args) {
		return n.args[i]
	}
	return &node{op: opField, args: []*node{{op: opConst, value: number(0)}}}
}

// anyType compiles an argument that may be an array, without settling its type.
func (in *interp) anyType(n *node) func() value {
	if n.op != opVariable && n.op != opElement {
		return in.value(n)
	}
	slot := in.slot(n)
	return func() value { return slot().use() }
}

// arrayArg compiles an argument that must be an array. If it was left out, the array is nil.
func (in *interp) arrayArg(n *node, i int) func() *table {
	if i >= len(n.args) {
		return func() *table { return nil }
	}
	arg := in.argument(n.args[i])
	return func() *table {
		v := arg()
		if v.kind != kindTable {
			in.fatalf("%s: %s argument is not an array", n.text, [...]string{"first", "second", "third", "fourth"}[i])
		}
		return in.asTable(&v, "")
	}
}

func (in *interp) stringBuiltin(n *node) func() string {
	switch n.text {
	case "substr":
		s, start, length := in.string(n.args[0]), in.number(n.args[1]), in.number(n.arg(2, number(math.Inf(1))))
		return func() string { return in.substr(s(), start(), length()) }
	case "sprintf":
		args := compileAll(n.args, in.value)
		return func() string { return in.keep(in.sprintf(args)) }
	case "tolower", "toupper":
		s, upper := in.string(n.args[0]), n.text == "toupper"
		return func() string { return in.changeCase(s(), upper) }
	case "gensub":
		return in.gensub(n)
	case "typeof":
		v := in.anyType(n.args[0])
		return func() string { return v().typeName() }
	}
	return in.strftime(n)
}

func (in *interp) numberBuiltin(n *node) func() float64 {
	switch n.text {
	case "length":
		arg := in.anyType(n.argOrRecord(0))
		return func() float64 {
			v := arg()
			if v.kind == kindTable {
				return float64(v.table().size)
			}
			return float64(in.length(in.text(v)))
		}
	case "index":
		s, part := in.string(n.args[0]), in.string(n.args[1])
		return func() float64 { return float64(in.index(s(), part())) }
	case "isarray":
		v := in.anyType(n.args[0])
		return func() float64 { return bit(v().isArray()) }
	case "mkbool":
		test := in.condition(n.args[0])
		return func() float64 { return bit(test()) }
	case "strtonum":
		arg := in.value(n.args[0])
		return func() float64 {
			v := arg()
			if f, ok := v.numeric(); ok {
				return f
			}
			return parseLiteral(v.s)
		}
	case "match":
		return in.match(n)
	case "sub", "gsub":
		return in.sub(n)
	case "split", "patsplit":
		return in.split(n)
	case "asort", "asorti":
		return in.asort(n)
	case "and", "or", "xor", "lshift", "rshift", "compl":
		return in.bitwise(n)
	case "close", "fflush", "system":
		return in.streamBuiltin(n)
	case "systime":
		return func() float64 { return float64(in.p.Now().Unix()) }
	case "mktime":
		spec, utc := in.string(n.args[0]), in.condition(n.arg(1, value{}))
		return func() float64 { return mktime(spec(), in.zone(utc())) }
	}
	return in.mathBuiltin(n)
}

func (in *interp) mathBuiltin(n *node) func() float64 {
	x := in.number(n.arg(0, value{}))
	switch n.text {
	case "int":
		return func() float64 { return math.Trunc(x()) }
	case "sin":
		return func() float64 { return math.Sin(x()) }
	case "cos":
		return func() float64 { return math.Cos(x()) }
	case "exp":
		return func() float64 { return math.Exp(x()) }
	case "atan2":
		y := in.number(n.args[1])
		return func() float64 { return math.Atan2(x(), y()) }
	case "rand":
		return func() float64 { return in.generator().fraction() }
	case "srand":
		if len(n.args) == 0 {
			x = func() float64 { return float64(in.p.Now().Unix()) }
		}
		return func() float64 {
			seed, previous := math.Trunc(x()), in.generator().seed
			in.m.Work(32)
			in.random.reseed(seed)
			return previous
		}
	}
	f := math.Sqrt
	if n.text == "log" {
		f = math.Log
	}
	return func() float64 {
		arg := x()
		if arg < 0 {
			in.warnf("%s: received negative argument %.6g", n.text, arg)
		}
		return invalidIfNaN(f(arg))
	}
}

func (in *interp) bitwise(n *node) func() float64 {
	args := compileAll(n.args, in.number)
	return func() float64 {
		var result uint64
		for i, arg := range args {
			f := arg()
			if f < 0 {
				in.fatalf("%s: argument %d negative value %g is not allowed", n.text, i+1, f)
			}
			switch x := uint64(min(f, 1<<64-2048)); {
			case n.text == "compl":
				result = ^x
			case i == 0:
				result = x
			case n.text == "and":
				result &= x
			case n.text == "or":
				result |= x
			case n.text == "xor":
				result ^= x
			case n.text == "lshift":
				result <<= x
			default:
				result >>= x
			}
		}
		return float64(result & ((1<<53 - 1) << bits.TrailingZeros64(result))) // the high bits that a float cannot keep are dropped
	}
}

func (in *interp) split(n *node) func() float64 {
	subject, parts, separators := in.string(n.args[0]), in.arrayArg(n, 1), in.arrayArg(n, 3)
	name, mode := "FS", splitRegex
	if n.text == "patsplit" {
		name, mode = "FPAT", splitPattern
	}
	by := &node{op: opVariable, text: name, global: in.globals[name]}
	if len(n.args) > 2 {
		by = n.args[2]
	}
	pattern, resolve := in.pattern(by)
	alwaysRegex := mode == splitPattern || by.op == opRegex && by.text != ""
	return func() float64 {
		s, target, text, gaps := subject(), parts(), pattern(), separators()
		if target == gaps {
			in.fatalf("%s: cannot use the same array for second and fourth args", n.text)
		}
		sp := in.separatorSplitter(text)
		if alwaysRegex || sp.mode == splitRegex {
			sp = splitter{mode: mode, re: resolve(text)}
		}
		return float64(in.splitInto(target, gaps, s, &sp))
	}
}

func (in *interp) asort(n *node) func() float64 {
	ofKeys, order := n.text == "asorti", "@val_type_asc"
	if ofKeys {
		order = "@ind_str_asc"
	}
	source, target, how := in.arrayArg(n, 0), in.arrayArg(n, 1), in.string(n.arg(2, str("")))
	stack := in.nesting * closureStack
	return func() float64 {
		in.m.Reserve(stack)
		defer in.m.Release(stack)
		from, to, name := source(), target(), how()
		if to == nil {
			to = from
		}
		if name == "" {
			name = order
		}
		return float64(in.sortInto(to, from, name, ofKeys))
	}
}

func (in *interp) zone(utc bool) *time.Location {
	if tz := in.globals["ENVIRON"].table().find(key{s: "TZ"}); tz != nil && !utc && tz.kind != kindTable {
		return datetime.Zone(tz.s)
	}
	return time.UTC
}

func (in *interp) strftime(n *node) func() string {
	format, seconds, utc := in.string(n.arg(0, value{})), in.number(n.arg(1, value{})), in.condition(n.arg(2, value{}))
	if len(n.args) < 2 {
		seconds = func() float64 { return float64(in.p.Now().Unix()) }
	}
	if len(n.args) < 1 {
		format = func() string { return in.text(*in.scalar(in.element(in.procinfo, key{s: "strftime"}), "PROCINFO")) }
	}
	return func() string {
		text := datetime.Format(in.m, format(), time.Unix(int64(seconds()), 0).In(in.zone(utc())))
		in.alloc(len(text))
		return text
	}
}

// mktime reads "YYYY MM DD HH MM SS", and gives -1 for anything less.
func mktime(spec string, zone *time.Location) float64 {
	var parts [6]int
	for i := range parts {
		f, end := scanNumber(spec)
		if end == 0 {
			return -1
		}
		parts[i], spec = toInt(f), spec[end:]
	}
	return float64(time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 0, zone).Unix())
}
