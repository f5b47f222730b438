package shell

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/vsh/vsh/internal/kernel/budget"
)

type attributes uint16

// The attributes that declare shows come first, in the order of attributeLetters.
const (
	attrIndexed attributes = 1 << iota
	attrAssoc
	attrInteger
	attrNameref
	attrReadonly
	attrTrace
	attrExport
	attrCapital
	attrLower
	attrUpper
	attrUnset     // declared, with no value
	attrDynamic   // the shell computes its value
	attrTemporary // bound for one command
	attrLocalized // bound for one eval, which then made it local

	attributeLetters = "aAinrtxclu"
	attrsOfArray     = attrIndexed | attrAssoc
	attrsOfCase      = attrCapital | attrLower | attrUpper
	attrsOfPlain     = attrInteger | attrReadonly | attrExport | attrsOfCase | attrTemporary | attrLocalized // reading needs no care
)

func (a attributes) letters() (letters string) {
	for i, letter := range attributeLetters {
		if a&(1<<i) != 0 {
			letters += string(letter)
		}
	}
	return letters
}

// A variable is the innermost binding of a name. Those that it hides follow in a chain.
type variable struct {
	value    string
	spare    []byte // value's bytes, with room to append
	list     *list
	dict     *dict
	attrs    attributes
	scope    int
	shadowed *variable

	owner uint64
	cost  int
	payer *budget.Meter
}

const (
	variableCost   = 192
	entryCost      = 96
	tableEntryCost = 48
)

func (sh *shell) charge(v *variable, delta int) {
	if delta > 0 {
		sh.m.Reserve(delta)
	} else {
		sh.m.Release(-delta)
	}
	v.cost += delta
}

// discard gives back what a binding was charged.
func (sh *shell) discard(v *variable) {
	if v.payer == sh.m {
		if l := sh.loanOf(v); l != nil {
			l.bytes += v.cost
		} else {
			sh.m.Release(v.cost)
		}
	}
	if v.attrs&attrExport != 0 {
		sh.env = nil
	}
}

func (sh *shell) newVariable(scope int, shadowed *variable) *variable {
	v := &variable{attrs: attrUnset, scope: scope, shadowed: shadowed, owner: sh.owner.Load(), payer: sh.m}
	sh.charge(v, variableCost)
	return v
}

// own returns a version of v that may be changed in place.
func (sh *shell) own(v *variable) *variable {
	if v.attrs&attrExport != 0 {
		sh.env = nil
	}
	if v.owner == sh.owner.Load() {
		return v
	}
	if l := sh.loanOf(v); l != nil {
		sh.m.Reserve(v.cost)
		l.bytes += v.cost
	}
	c := *v
	if c.owner, c.spare = sh.owner.Load(), nil; c.payer != sh.m {
		c.payer, c.cost = sh.m, max(c.cost, variableCost+len(c.value))
		sh.m.Reserve(c.cost)
	}
	sh.m.Work(v.count() / 8)
	c.cloneElements()
	return &c
}

// maxNameLength keeps names, which are not charged one by one, from holding much memory.
const maxNameLength = 1024

// bind makes v the innermost binding of name.
func (sh *shell) bind(name string, v *variable) {
	if len(name) > maxNameLength {
		sh.fail("%.20s...: the name is too long", name)
	}
	if _, known := sh.vars.m[name]; !known {
		name = strings.Clone(name)
	}
	if v != nil {
		sh.vars.edit(sh)[name] = v
	} else {
		delete(sh.vars.edit(sh), name)
	}
}

// writable returns the binding of name, ready to be changed. A new one is global.
func (sh *shell) writable(name string) *variable {
	old := sh.vars.m[name]
	v := old
	if v == nil {
		v = sh.newVariable(0, nil)
	}
	if v = sh.own(v); v != old {
		sh.bind(name, v)
	}
	return v
}

// globally runs change with the global binding of name as its only one.
func (sh *shell) globally(name string, change func()) {
	var above []*variable
	global := sh.vars.m[name]
	for ; global != nil && global.scope > 0; global = global.shadowed {
		above = append(above, global)
	}
	sh.bind(name, global)
	defer func() {
		below := sh.vars.m[name]
		for _, v := range slices.Backward(above) {
			v = sh.own(v)
			v.shadowed, below = below, v
		}
		sh.bind(name, below)
	}()
	change()
}

// local returns the binding of name in a scope, making it if there is none.
func (sh *shell) local(name string, scope int) *variable {
	old := sh.vars.m[name]
	if old != nil && old.scope >= scope {
		v := sh.writable(name)
		if old.scope > scope && (old.shadowed == nil || old.shadowed.scope < scope) {
			v.scope = scope // as in X=1 local X
		}
		return v
	}
	v := sh.newVariable(scope, old)
	sh.bind(name, v)
	sh.locals = append(sh.locals, name)
	return v
}

func (sh *shell) bindTemporary(b binding) {
	v := sh.local(b.name, sh.scope)
	v.attrs |= attrExport | attrTemporary
	sh.store(b.name, v, b.value)
}

// enterScope returns the mark that leaveScope takes.
func (sh *shell) enterScope() int {
	sh.scope++
	return len(sh.locals)
}

func (sh *shell) leaveScope(mark int) {
	kept := sh.locals[:mark]
	for _, name := range sh.locals[mark:] {
		if v := sh.vars.m[name]; v != nil && v.scope == sh.scope {
			sh.discard(v)
			if v.shadowed != nil {
				sh.vars.edit(sh)[name] = v.shadowed
			} else {
				delete(sh.vars.edit(sh), name)
				sh.unbound(name)
			}
		} else if v != nil && v.scope > 0 {
			kept = append(kept, name) // it belongs to the function around a temporary scope
		}
	}
	sh.locals = kept
	sh.scope--
}

// unbound turns off the option that a variable had turned on.
func (sh *shell) unbound(name string) {
	switch name {
	case "POSIXLY_CORRECT":
		sh.options[optPosix] = false
	case "GLOBIGNORE":
		sh.options[optDotglob] = false
	}
}

const maxNamerefs = 8

// resolve follows namerefs. The name that it returns may have a subscript, or be empty for a cycle.
func (sh *shell) resolve(name string) (string, *variable) {
	start := name
	for range maxNamerefs {
		v := sh.vars.m[name]
		if v == nil || v.attrs&attrNameref == 0 || v.attrs&attrUnset != 0 {
			return name, v
		}
		name = v.value
	}
	sh.errorf("warning: %s: circular name reference", start)
	return "", nil
}

// elementReference parses a nameref's target if it is an element of an array.
func (sh *shell) elementReference(name string) (r reference, ok bool) {
	if !strings.HasSuffix(name, "]") {
		return r, false
	}
	r, _, ok = scanner{sh.m}.parseReference(name)
	return r, ok
}

// current returns the variable that has v's value now, or nil if it has none.
func (sh *shell) current(name string, v *variable) *variable {
	switch {
	case v == nil || v.attrs&attrUnset != 0:
		return nil
	case v.attrs&attrDynamic != 0:
		return sh.dynamic(name)
	}
	return v
}

func (sh *shell) lookup(name string) *variable { return sh.current(sh.resolve(name)) }

func (sh *shell) lookupValue(name string) (string, bool) { return sh.lookup(name).first() }

func (sh *shell) get(name string) string { return sh.lookup(name).scalar() }

func (sh *shell) checkWritable(name string, v *variable) bool {
	if v != nil && v.attrs&attrReadonly != 0 {
		sh.errorf("%s: readonly variable", name)
		return false
	}
	return name != ""
}

// store sets the value of a writable scalar.
func (sh *shell) store(name string, v *variable, value string) {
	if v.attrs&attrDynamic != 0 {
		sh.setDynamic(name, value)
		return
	}
	sh.charge(v, len(value)-len(v.value))
	v.value, v.spare, v.attrs = value, nil, v.attrs&^attrUnset
	if sh.options[optAllexport] {
		v.attrs |= attrExport
	}
	if v.attrs&attrExport != 0 {
		sh.env = nil
	}
	switch name {
	case "PATH":
		sh.hashed = table[hashEntry]{}
	case "OPTIND":
		sh.optOffset = 0
	case "GLOBIGNORE":
		sh.options[optDotglob] = sh.options[optDotglob] || value != ""
	case "POSIXLY_CORRECT":
		sh.options[optPosix], sh.options[optExpandAliases] = true, true
	}
}

// extend appends to a writable scalar in amortised constant time. Strings that share its
// bytes see only the part that they had.
func (sh *shell) extend(name string, v *variable, text string) {
	spare := v.spare
	if size := len(v.value) + len(text); cap(spare) < size {
		sh.m.Fit(size)
		spare = append(make([]byte, 0, size+size/4+16), v.value...)
	}
	sh.m.Scan(len(text))
	spare = append(spare, text...)
	sh.store(name, v, unsafe.String(unsafe.SliceData(spare), len(spare)))
	v.spare = spare
}

// unset removes the innermost binding. A function's own local stays, with no value.
func (sh *shell) unset(name string) {
	v := sh.vars.m[name]
	if v == nil {
		return
	}
	sh.discard(v)
	if v.scope > 0 && v.attrs&attrTemporary == 0 && (v.scope == sh.functionScope || sh.options[optLocalvarUnset]) ||
		v.attrs&attrLocalized != 0 && v.scope > sh.functionScope {
		sh.bind(name, sh.newVariable(v.scope, v.shadowed))
	} else {
		sh.bind(name, v.shadowed)
	}
	if name == "PATH" {
		sh.hashed = table[hashEntry]{}
	}
	sh.unbound(name)
}

// variableNames returns in order the names of the set variables that start with prefix.
func (sh *shell) variableNames(prefix string) []string {
	sh.hold(16 * len(sh.vars.m))
	sh.m.Work(len(sh.vars.m))
	return slices.DeleteFunc(sh.vars.names(), func(name string) bool {
		return !strings.HasPrefix(name, prefix) || !isName(name) || sh.current(name, sh.vars.m[name]) == nil
	})
}
