package awk

import (
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

func (in *interp) global(name string) *value {
	v := in.globals[name]
	if v == nil {
		if name == "SYMTAB" || name == "FUNCTAB" {
			in.p.Unsupported(name)
		}
		in.m.Reserve(entrySize)
		v = new(value)
		in.globals[name] = v
	}
	return v
}

func (in *interp) predefine(args []string) {
	define := func(name string, v value) *value {
		*in.global(name) = v
		return in.globals[name]
	}
	array := func(name string) *table { return define(name, tableValue(in.newTable())).table() }
	in.nr, in.fnr, in.rt, in.filename = define("NR", number(0)), define("FNR", number(0)), define("RT", str("")), define("FILENAME", str(""))
	in.rstart, in.rlength = define("RSTART", number(0)), define("RLENGTH", number(0))
	in.ofs, in.ors, in.rs, in.subsep, in.convfmt, in.ofmt = " ", "\n", "\n", "\x1c", defaultFormat, defaultFormat
	for _, d := range [...][2]string{{"FS", " "}, {"OFS", in.ofs}, {"ORS", in.ors}, {"RS", in.rs}, {"SUBSEP", in.subsep},
		{"CONVFMT", in.convfmt}, {"OFMT", in.ofmt}, {"FPAT", "[^[:space:]]+"}, {"ERRNO", ""}, {"FIELDWIDTHS", ""}} {
		define(d[0], str(d[1]))
	}
	define("IGNORECASE", number(0))
	define("ARGIND", number(0))
	define("ARGC", number(float64(1+len(args))))
	in.argv, in.procinfo = array("ARGV"), array("PROCINFO")
	for i, arg := range append([]string{in.p.Name()}, args...) {
		in.set(in.argv, intKey(i), input(arg))
	}
	for _, d := range [...]struct {
		name string
		v    value
	}{{"version", str("5.2.1")}, {"platform", str("posix")}, {"strftime", str("%a %b %e %H:%M:%S %Z %Y")},
		{"pid", number(float64(in.p.PID()))}, {"ppid", number(float64(in.p.ParentPID()))},
		{"uid", number(1000)}, {"euid", number(1000)}, {"gid", number(1000)}, {"egid", number(1000)}} {
		in.set(in.procinfo, key{s: d.name}, d.v)
	}
	environ := array("ENVIRON")
	for _, pair := range in.p.Env {
		name, text, _ := strings.Cut(pair, "=")
		in.set(environ, textKey(name), input(text))
	}
	in.chooseSplitter("FS")
}

// watcher returns what must follow an assignment to a global variable, or nil.
func (in *interp) watcher(name string) func(*value) {
	cache := func(text *string) func(*value) { return func(v *value) { *text = in.text(*v) } }
	switch name {
	case "NF":
		return func(v *value) { in.setFieldCount(toInt(v.number())) }
	case "FS", "FPAT", "FIELDWIDTHS":
		return func(*value) { in.chooseSplitter(name) }
	case "OFS":
		return func(v *value) {
			in.wholeRecord()
			in.ofs = in.text(*v)
		}
	case "RS":
		return func(v *value) {
			in.rs = in.text(*v)
			in.chooseSplitter(in.splitSetting.variable)
		}
	case "IGNORECASE":
		return func(v *value) {
			in.ignoreCase = v.truth()
			in.chooseSplitter(in.splitSetting.variable)
		}
	case "ORS":
		return cache(&in.ors)
	case "SUBSEP":
		return cache(&in.subsep)
	case "CONVFMT":
		return cache(&in.convfmt)
	case "OFMT":
		return cache(&in.ofmt)
	}
	return nil
}

// assignArgument carries out an argument of the form NAME=value, and reports whether it was one.
func (in *interp) assignArgument(arg string) bool {
	name, text, found := strings.Cut(arg, "=")
	if name = strings.Replace(name, "inplace::", "INPLACE_", 1); name == "INPLACE_suffix" {
		name = "INPLACE_SUFFIX"
	}
	if !found || name == "" || nameLength(name) != len(name) {
		return false
	}
	if in.wordKind(name, "") != tokenName {
		in.fatalf("cannot use gawk builtin `%s' as variable name", name)
	}
	v := in.scalar(in.global(name), name)
	if len(text) > 2 && strings.HasPrefix(text, "@/") && strings.HasSuffix(text, "/") {
		*v = value{kind: kindRegex, s: text[2 : len(text)-1]}
	} else {
		*v = input(in.unescape(text))
	}
	if changed := in.watcher(name); changed != nil {
		changed(v)
	}
	return true
}

// scalar checks that v, whose name is given, is no array.
func (in *interp) scalar(v *value, name string) *value {
	if v.kind == kindTable {
		in.settle(v, name)
	}
	return v
}

func (in *interp) settle(v *value, name string) {
	if v.isArray() {
		in.fatalf("attempt to use array `%s' in a scalar context", name)
	}
	*v = value{}
}

// asTable returns the array that v is, making it one if it has had no use.
func (in *interp) asTable(v *value, name string) *table {
	if v.kind == kindUnset {
		*v = tableValue(in.newTable())
	} else if v.kind != kindTable {
		in.fatalf("attempt to use scalar `%s' as an array", name)
	}
	t := v.table()
	t.undecided = false
	return t
}

// slot compiles a variable or an element to its address, whatever its type.
func (in *interp) slot(n *node) func() *value {
	if n.op == opElement {
		array, subscript := in.array(n.args[0]), in.subscript(n.args[1])
		return func() *value {
			k := subscript()
			return in.element(array(), k)
		}
	}
	v, index := n.global, n.local
	switch {
	case v == nil:
		return func() *value { return &in.stack[in.frame+index] }
	case in.functions[n.text] != nil:
		in.reject(n.at, "function `%s' called with space between name and `(',\nor used as a variable or an array", n.text)
	case n.text == "NF":
		return func() *value {
			*v = number(float64(in.fieldCount()))
			return v
		}
	}
	return func() *value { return v }
}

// isPlainGlobal reports whether n is a global variable whose use has no side effects.
func (in *interp) isPlainGlobal(n *node) bool {
	return n.global != nil && in.watcher(n.text) == nil && in.functions[n.text] == nil
}

func (in *interp) array(n *node) func() *table {
	defer in.nest()()
	name := n.text
	if v := n.global; in.isPlainGlobal(n) {
		return func() *table { return in.asTable(v, name) }
	}
	slot := in.slot(n)
	return func() *table { return in.asTable(slot(), name) }
}

func (in *interp) subscript(n *node) func() key {
	for n.op == opGroup && len(n.args) == 1 {
		n = n.args[0]
	}
	if n.op == opGroup {
		parts := []*node{n.args[0]}
		for _, part := range n.args[1:] {
			parts = append(parts, &node{op: opVariable, text: "SUBSEP", global: in.globals["SUBSEP"]}, part)
		}
		n = &node{op: opConcat, args: parts}
	}
	v := in.peek(n)
	return func() key { return in.keyOf(v()) }
}

// A place is what can be assigned to. Nothing may be evaluated between its two steps.
type place struct {
	address func() *value
	changed func(*value) // nil if a change has no effects
}

func (in *interp) place(n *node) place {
	if n.op == opField {
		index, i, held := in.number(n.args[0]), 0, new(value)
		return place{func() *value {
			i = toInt(index())
			*held = in.field(i)
			return held
		}, func(v *value) {
			in.setField(i, *v)
			*v = value{}
		}}
	}
	name := n.text
	if v := n.global; in.isPlainGlobal(n) {
		return place{address: func() *value { return in.scalar(v, name) }}
	}
	slot := in.slot(n)
	pl := place{address: func() *value { return in.scalar(slot(), name) }}
	if n.global != nil {
		pl.changed = in.watcher(name)
	}
	return pl
}

func (pl place) store(v value) {
	target := pl.address()
	if *target = v; pl.changed != nil {
		pl.changed(target)
	}
}

func (in *interp) push(values ...value) {
	if len(values) > cap(in.stack)-len(in.stack) {
		in.stack = budget.Grow(in.m, in.stack, len(values), valueSize)
	}
	for _, v := range values { //nolint:staticcheck // quicker than a copy for one value
		in.stack = append(in.stack, v)
	}
}

// argument compiles what is passed to a function, which may be an array or become one.
func (in *interp) argument(n *node) func() value {
	if n.op != opVariable && n.op != opElement {
		return in.value(n)
	}
	slot := in.slot(n)
	return func() value {
		v := slot()
		if v.kind == kindUnset {
			t := in.newTable()
			t.undecided, *v = true, tableValue(t)
		}
		return *v
	}
}

// call runs f on the arguments that are on the stack from base.
func (in *interp) call(f *function, base int) value {
	for len(in.stack) < base+len(f.params) {
		in.push(value{})
	}
	frame, at, fresh := in.frame, in.at, in.fresh
	in.frame, in.pinned, in.fresh = base, in.pinned+fresh, 0
	in.m.Call()
	var result value
	if jump := f.run(); jump == flowReturn {
		result = in.result
	} else if jump != flowOn {
		panic(jump)
	}
	in.m.Return()
	in.stack, in.frame, in.at = in.stack[:base], frame, at
	in.pinned, in.fresh = in.pinned-fresh, fresh+min(in.fresh, len(result.s))
	return result
}

func (in *interp) compileCall(n *node) func() value {
	f, name, operands := in.functions[n.text], func() string { return n.text }, n.args
	if n.op == opIndirect {
		f, name, operands = nil, in.string(n.args[0]), n.args[1:]
	}
	args, stack := compileAll(operands, in.argument), in.nesting*closureStack
	return func() value {
		callee, base := f, len(in.stack)
		if callee == nil {
			called := name()
			if _, _, isBuiltin := arity(called); isBuiltin && n.op == opIndirect {
				return in.callBuiltin(called, args)
			} else if callee = in.functions[called]; callee == nil {
				in.fatalf("function `%s' not defined", called)
			}
		}
		if len(args) > len(callee.params) {
			in.warnf("function `%s' called with more arguments than declared", name())
		}
		for _, arg := range args {
			in.push(arg())
		}
		in.m.Reserve(stack)
		defer in.m.Release(stack)
		return in.call(callee, base)
	}
}

// callBuiltin compiles the call anew, as only now is the function known.
func (in *interp) callBuiltin(name string, args []func() value) value {
	if least, most, _ := arity(name); len(args) < least || len(args) > most {
		in.fatalf("%s: called with %d arguments", name, len(args))
	}
	call := &node{op: opBuiltin, at: in.at, text: name}
	for _, arg := range args {
		v := arg()
		call.args = append(call.args, &node{op: opVariable, global: &v})
	}
	in.m.Work(10)
	return in.value(call)()
}

func compileAll[T any](nodes []*node, compile func(*node) T) []T {
	all := make([]T, len(nodes))
	for i, n := range nodes {
		all[i] = compile(n)
	}
	return all
}
