package shell

import (
	"cmp"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
)

// A declaration is one call of declare, typeset, local, export or readonly.
type declaration struct {
	flags
	sh       *shell
	command  string
	set, off attributes
	isLocal  bool
}

func attributesOf(letters string) (attrs attributes) {
	for _, letter := range letters {
		if i := strings.IndexRune(attributeLetters, letter); i >= 0 {
			attrs |= 1 << i
		}
	}
	return attrs
}

func builtinDeclare(sh *shell, args []string) (status int) {
	d := declaration{sh: sh, command: args[0]}
	arrays, spec, ok := sh.arrayArgs, "+aAcfFgiIlnprtux", false
	sh.arrayArgs = nil
	posix := d.command == "export" || d.command == "readonly"
	if posix {
		spec = "aAfnp"
	}
	if d.flags, ok = sh.flagsOf(args, spec); !ok {
		return 2
	}
	if d.command == "local" && sh.functionScope == 0 {
		return sh.errorf("local: can only be used in a function")
	}
	d.set, d.off, d.isLocal = attributesOf(d.on), attributesOf(d.flags.off), !posix && sh.functionScope > 0 && !d.has('g')
	switch {
	case d.command == "export" && d.has('n'):
		d.set, d.off = d.set&^attrNameref, attrExport
	case d.command == "export":
		d.set |= attrExport
	case d.command == "readonly":
		d.set = d.set&^attrNameref | attrReadonly
	}
	if d.has('f') || d.has('F') {
		return d.functions()
	} else if len(d.args) == 0 {
		return d.list()
	}
	for i, arg := range d.args {
		elements, isArray := arrays[len(args)-len(d.args)+i]
		ok := false
		if d.has('p') && !posix {
			ok = d.show(arg)
		} else if name := arg[:nameLength(arg)]; d.has('g') && name != "" {
			sh.globally(name, func() { ok = d.declare(arg, elements, isArray) })
		} else {
			ok = d.declare(arg, elements, isArray)
		}
		if !ok {
			status = 1
		}
	}
	if status != 0 && posix {
		return sh.specialFailure(status)
	}
	return status
}

func (d *declaration) fail(format string, args ...any) bool {
	d.sh.errorf(d.command+": "+format, args...)
	return false
}

func (d *declaration) declare(arg string, elements []element, isArray bool) bool {
	sh := d.sh
	if arg == "-" && d.command == "local" {
		saved := sh.options
		sh.savedOptions = &saved
		return true
	}
	target, value, n := arg, "", scanner{sh.m}.assignmentLength(arg)
	appends := n > 0 && arg[n-2] == '+'
	if n > 0 {
		target, value = strings.TrimSuffix(arg[:n-1], "+"), arg[n:]
	}
	r, ok := sh.parseTarget(slice(arg, target))
	if !ok || r.subscript != nil && (d.command == "export" || d.command == "readonly" || d.has('n')) {
		return d.fail("`%s': not a valid identifier", arg)
	}
	if outer := sh.vars.m[r.name]; d.isLocal && d.has('n') && value == r.name && (outer == nil || outer.scope == 0) {
		d.fail("warning: %s: circular name reference", r.name)
		return true // such a reference stands for the global
	}
	if !d.bind(&r, value, n > 0) {
		return false
	}
	v := sh.vars.m[r.name]
	if v == nil { // export -n of nothing
		return true
	}
	if n > 0 && !isArray && r.subscript == nil && v.attrs&attrsOfArray != 0 && d.command != "export" &&
		strings.HasPrefix(value, "(") && strings.HasSuffix(value, ")") {
		if err := catchSyntax(func() {
			elements, isArray = sh.expandElements(sh.compiler().assignment("x="+value).elements, v.dict != nil), true
		}); err != nil {
			return d.fail("%s", err.message)
		}
	}
	switch {
	case n == 0:
	case isArray:
		ok = sh.assignElements(r.name, elements, appends)
	case d.set&attrNameref != 0:
		if appends {
			value = sh.appended(0, v.value, value)
		}
		sh.store(r.name, sh.writable(r.name), value)
	default:
		ok = sh.assignTo(r, value, appends)
	}
	sh.writable(r.name).attrs |= d.set & attrReadonly
	return ok
}

// bind makes the variable if need be, and gives it its attributes, all but readonly.
func (d *declaration) bind(r *reference, value string, assigns bool) bool {
	sh := d.sh
	old := sh.vars.m[r.name]
	fresh := d.isLocal && (old == nil || old.scope < sh.functionScope)
	if (d.set|d.off)&attrNameref == 0 && !fresh {
		name, resolved := sh.resolve(r.name)
		if element, ok := sh.elementReference(name); ok {
			*r, old = element, sh.vars.m[element.name]
		} else if r.name, old = name, resolved; name == "" {
			return false
		}
	}
	if !d.allows(r.name, old, fresh, value, assigns) {
		return false
	}
	if old == nil && !assigns && d.command == "export" && d.has('n') {
		return true
	}
	var v *variable
	if d.isLocal {
		v = sh.local(r.name, sh.functionScope)
		if v.scope > sh.functionScope {
			v.attrs |= attrLocalized
		}
		if fresh && old != nil {
			d.inherit(r.name, v, old)
			if old.attrs&attrTemporary != 0 && old.scope == sh.callScope && old.scope == sh.functionScope-1 { // X=1 f shares f's scope
				v.shadowed = old.shadowed
				sh.discard(old)
			}
		}
	} else if v = sh.writable(r.name); v.attrs&attrTemporary != 0 && d.set&(attrExport|attrReadonly) != 0 && v.scope > sh.functionScope {
		sh.promote(r.name)
		v = sh.writable(r.name)
	}
	if kind := d.set & attrsOfArray; !assigns && (d.command == "readonly" || d.command == "export") {
		v.attrs |= d.set & attrExport
	} else if kind&attrAssoc != 0 {
		sh.makeArray(v, attrAssoc)
	} else if kind != 0 || r.subscript != nil {
		sh.makeArray(v, attrIndexed)
	}
	if d.set&attrsOfCase != 0 {
		v.attrs &^= attrsOfCase
	}
	if cases := d.set & attrsOfCase; cases&(cases-1) != 0 { // they cancel out
		d.set &^= attrsOfCase
	}
	v.attrs = (v.attrs | d.set&^(attrReadonly|attrsOfArray)) &^ d.off
	if (d.set|d.off)&attrExport != 0 {
		sh.env = nil
	}
	return true
}

// promote makes a temporary binding outlast its command, as X=1 export X does.
func (sh *shell) promote(name string) {
	v := sh.vars.m[name]
	sh.unset(name)
	sh.set(name, v.value)
	sh.writable(name).attrs |= attrExport
}

func (d *declaration) inherit(name string, v, old *variable) {
	v.attrs |= old.attrs & attrExport
	if text, set := d.sh.current(name, old).first(); set && (old.attrs&attrTemporary != 0 || d.has('I') || d.sh.options[optLocalvarInherit]) {
		d.sh.store(name, v, text)
	}
}

func (d *declaration) allows(name string, old *variable, fresh bool, value string, assigns bool) bool {
	var attrs attributes
	if old != nil && (!fresh || old.scope == 0 && old.attrs&attrReadonly != 0) {
		attrs = old.attrs
	}
	if !assigns && old != nil && !fresh {
		value = old.value
	}
	_, isTarget := d.sh.parseTarget(value)
	switch {
	case attrs&attrReadonly != 0 && (assigns || fresh || d.off&attrReadonly != 0):
		if d.command == "export" || d.command == "readonly" {
			return d.sh.checkWritable(name, old)
		}
		return d.fail("%s: readonly variable", name)
	case d.off&attrs&attrsOfArray != 0:
		return d.fail("%s: cannot destroy array variables in this way", name)
	case d.set&attrAssoc != 0 && attrs&attrIndexed != 0:
		return d.fail("%s: cannot convert indexed to associative array", name)
	case d.set&attrIndexed != 0 && attrs&attrAssoc != 0:
		return d.fail("%s: cannot convert associative to indexed array", name)
	case d.set&attrNameref == 0:
	case attrs&attrsOfArray != 0:
		return d.fail("%s: reference variable cannot be an array", name)
	case value == name && !d.isLocal:
		return d.fail("%s: nameref variable self references not allowed", name)
	case !isTarget && (assigns || value != ""):
		return d.fail("`%s': invalid variable name for name reference", value)
	}
	return true
}

func (d *declaration) show(name string) bool {
	v := d.sh.vars.m[name]
	if v == nil || d.command == "local" && v.scope != d.sh.functionScope {
		return d.fail("%s: not found", name)
	}
	text := d.sh.declaration(name, v)
	if d.sh.options[optPosix] && (d.command == "export" || d.command == "readonly") {
		text = d.command + strings.TrimSuffix(" -"+(v.attrs&attrsOfArray).letters(), " -") + " " + strings.SplitN(text, " ", 3)[2]
	}
	return d.sh.print(d.command, text, "\n") == 0
}

func (d *declaration) list() int {
	sh := d.sh
	if d.set == 0 && !d.has('p') && d.command != "local" {
		return sh.listState()
	}
	if d.command == "local" && sh.savedOptions != nil {
		sh.print("local", "local -\n")
	}
	for _, name := range sh.vars.names() {
		v := sh.vars.m[name]
		attrs, kind, others := v.attrs, d.set&attrsOfArray, d.set&^attrsOfArray
		idle, isIdle := idleDeclarations()[name]
		if isIdle = isIdle && (v.attrs&attrDynamic != 0 || v == baseVariables()[name]); isIdle {
			attrs = attributesOf(strings.Fields(idle)[0])
		}
		switch {
		case kind != 0 && attrs&kind == 0, others != 0 && attrs&others == 0, d.command == "local" && v.scope != sh.functionScope, !isName(name):
		case isIdle && (sh.frame == nil || attrs&attrIndexed == 0) && name != "PIPESTATUS" && name != "PPID":
			sh.print(d.command, "declare ", idle, "\n")
		default:
			d.show(name)
		}
	}
	return 0
}

// declaration returns the command that would make the variable again.
func (sh *shell) declaration(name string, v *variable) string {
	if v.attrs&attrDynamic != 0 {
		if v = sh.current(name, v); v == nil {
			return "declare " + cmp.Or(idleDeclarations()[name], "-- "+name)
		}
	}
	letters := v.attrs.letters()
	if letters == "" {
		letters = "-"
	}
	text := "declare -" + letters + " " + name
	switch {
	case v.attrs&attrUnset != 0:
		return text
	case v.attrs&attrsOfArray != 0:
		return text + "=" + sh.elementsText(v)
	}
	return text + "=" + sh.quoted(quote.Declare, v.value)
}

func (sh *shell) elementsText(v *variable) string {
	words, values := v.keys(sh), v.values(sh)
	for i, key := range words {
		words[i] = "[" + sh.quoted(quote.Key, key) + "]=" + sh.quoted(quote.Declare, values[i])
	}
	if v.dict != nil && len(words) > 0 {
		words = append(words, "")
	}
	return "(" + strings.Join(words, " ") + ")"
}

func (sh *shell) printFunction(f *function) int {
	return sh.print("declare", f.name, " ", f.definition(scanner{sh.m}), "\n")
}

func (d *declaration) functions() (status int) {
	sh, names := d.sh, d.args
	if len(names) == 0 {
		names = sh.functions.names()
	}
	for _, name := range names {
		f := sh.functions.m[name]
		switch {
		case f == nil:
			if status = 1; d.command == "export" || d.command == "readonly" {
				d.fail("%s: not a function", name)
			} else if d.has('p') {
				d.fail("%s: not found", name)
			}
		case len(d.args) > 0 && d.set|d.off != 0 && !d.has('p'):
			changed := *f
			changed.attrs = (f.attrs | d.set) &^ (d.off &^ attrReadonly)
			sh.functions.edit(sh)[name], sh.env = &changed, nil
		case d.set != 0 && f.attrs&d.set == 0:
		case d.has('F') && len(d.args) > 0 && sh.options[optExtdebug]:
			sh.print(d.command, name, " ", numberVariable(f.line).value, " ", f.source, "\n")
		case d.has('F') && len(d.args) > 0 && !d.has('p'):
			sh.print(d.command, name, "\n")
		default:
			if !d.has('F') {
				sh.printFunction(f)
			}
			if d.has('F') || f.attrs != 0 && (len(d.args) == 0 || d.has('p')) {
				sh.print(d.command, "declare -f", f.attrs.letters(), " ", name, "\n")
			}
		}
	}
	return status
}
