package shell

import (
	"cmp"
	"strconv"
	"strings"
)

// An assignment is NAME=value in any of its forms.
type assignment struct {
	reference
	head     string // up to and with the =
	appends  bool
	value    *word
	isArray  bool
	elements []elementWord
	source   string
}

// An elementWord is one word of NAME=(...).
type elementWord struct {
	key     *word // nil if it has no [key]=
	appends bool
	value   *word
	braced  *word // all of a [key]=value that has braces, which make plain elements of it
}

// An element is an expanded elementWord.
type element struct {
	key             string
	hasKey, appends bool
	value           string
}

func (c *compiler) assignment(text string) *assignment {
	n, nameEnd := c.assignmentLength(text), nameLength(text)
	a := &assignment{reference: newReference(text[:nameEnd], nil), head: text[:n], appends: text[n-2] == '+', source: text}
	if text[nameEnd] == '[' {
		a.subscript = &subscript{text: text[nameEnd+1 : strings.LastIndexByte(a.head, ']')]}
	}
	value := text[n:]
	if strings.HasPrefix(value, "(") {
		if words, end := c.arrayWords(value, 0); end == len(value) {
			a.isArray, a.elements, a.value = true, c.elements(words), literalWord(value)
			return a
		}
	}
	a.value = c.word(value, assigned)
	return a
}

func (c *compiler) elements(texts []string) []elementWord {
	c.m.Fit(len(texts) * 2 * partCost)
	elements := make([]elementWord, len(texts))
	for i, text := range texts {
		if n := c.assignmentLength("x"+text) - 1; n > 0 && text[0] == '[' {
			key := text[1:strings.LastIndexByte(text[:n], ']')]
			elements[i] = elementWord{key: c.word(key, plain), appends: text[n-2] == '+', value: c.word(text[n:], assigned)}
			if c.hasBraces(text) {
				elements[i].braced = c.commandWord(text)
			}
		} else {
			elements[i].value = c.commandWord(text)
		}
	}
	return elements
}

// expandElements makes one element of each word for an associative array, and otherwise of each field.
func (sh *shell) expandElements(words []elementWord, associative bool) []element {
	elements, how := make([]element, 0, len(words)), joinByIFS
	if associative {
		how = joinBySpaces
	}
	for _, w := range words {
		switch {
		case w.key != nil && (associative || w.braced == nil):
			elements = append(elements, element{sh.expandString(w.key), true, w.appends, sh.expandJoining(w.value, how)})
		case associative:
			elements = append(elements, element{value: sh.expandString(w.value)})
		default:
			fields := sh.expandWords(nil, []*word{cmp.Or(w.braced, w.value)})
			sh.hold(48 * len(fields))
			for _, field := range fields {
				elements = append(elements, element{value: field})
			}
		}
	}
	return elements
}

func (sh *shell) isAssociative(name string) bool {
	_, v := sh.resolve(name)
	return v != nil && v.attrs&attrAssoc != 0
}

// assign carries out an assignment. If it cannot, it says why and reports false.
func (sh *shell) assign(a *assignment) bool {
	if !a.isArray {
		value := sh.expandString(a.value)
		sh.traceAssignment(a.head, value)
		return sh.assignTo(a.reference, value, a.appends)
	}
	if a.subscript != nil {
		sh.errorf("%s: cannot assign list to array member", a.reference)
		return false
	}
	sh.trace(a.source)
	return sh.assignElements(a.name, sh.expandElements(a.elements, sh.isAssociative(a.name)), a.appends)
}

func (sh *shell) set(name, value string) bool {
	return sh.assignTo(reference{name: name}, value, false)
}

// setReference assigns to a name that a builtin was given, which may have a subscript.
func (sh *shell) setReference(text, value string) bool {
	r, ok := sh.parseTarget(text)
	return ok && sh.assignTo(r, value, false)
}

// parseTarget reads NAME or NAME[subscript].
func (sh *shell) parseTarget(text string) (reference, bool) {
	if sh.options[optAssocExpandOnce] {
		if name, key, _ := strings.Cut(text, "["); len(key) > 1 && key[len(key)-1] == ']' && sh.isAssociative(name) {
			key = key[:len(key)-1]
			return newReference(name, &subscript{text: key, key: literalWord(key)}), true
		}
	}
	r, rest, ok := scanner{sh.m}.parseReference(text)
	return r, ok && rest == "" && isName(r.name)
}

// targetWord compiles an operand of unset or of [[ -v ]]. They expand a subscript themselves, so
// an element of an associative array is passed as it was written, lest its key be expanded twice.
func (c *compiler) targetWord(text string, usual *word) *word {
	r, rest, ok := c.parseReference(text)
	if !ok || rest != "" || r.subscript == nil {
		return usual
	}
	return &word{parts: []part{unexpandedElement{r.name, text, usual}}}
}

type unexpandedElement struct {
	name, text string
	usual      *word
}

func (e unexpandedElement) expand(x *expander) {
	if x.sh.isAssociative(e.name) && !x.sh.options[optAssocExpandOnce] {
		x.addQuoted(e.text)
	} else {
		x.addParts(e.usual.parts)
	}
}

func (sh *shell) assignTo(r reference, value string, appends bool) bool {
	name, old := sh.resolve(r.name)
	if target, ok := sh.elementReference(name); ok {
		if r.subscript != nil {
			sh.errorf("`%s': not a valid identifier", name)
			return false
		}
		return sh.assignTo(target, value, appends)
	}
	if !sh.checkWritable(name, old) {
		return false
	}
	var attrs attributes
	if old != nil {
		attrs = old.attrs
	}
	if r.subscript != nil || attrs&attrsOfArray != 0 {
		at, ok := slot{key: "0"}, true
		if r.subscript != nil {
			if ok = r.subscript.text != "" && (!r.subscript.isAll() || attrs&attrAssoc != 0); ok {
				at, ok = sh.slot(name, r.subscript)
			}
		}
		if !ok {
			sh.errorf("%s: bad array subscript", r)
			return false
		}
		sh.assignAt(name, at, value, appends)
		return true
	}
	if attrs&attrNameref != 0 {
		if _, valid := sh.parseTarget(value); !valid {
			sh.errorf("`%s': not a valid identifier", value)
			return false
		}
	}
	if appends && attrs&(attrInteger|attrDynamic|attrsOfCase) == 0 {
		sh.extend(name, sh.writable(name), value)
		return true
	}
	if appends {
		value = sh.appended(attrs, sh.get(name), value)
	}
	value = sh.convert(attrs, value)
	sh.store(name, sh.writable(name), value)
	return true
}

func (sh *shell) assignAt(name string, at slot, value string, appends bool) {
	v := sh.writable(name)
	if appends {
		old, _ := v.at(at)
		value = sh.appended(v.attrs, old, value)
	}
	value = sh.convert(v.attrs, value)
	if v = sh.writable(name); v.attrs&attrDynamic == 0 { // the arithmetic may have done anything
		sh.storeAt(v, at, value)
	} else {
		sh.setDynamicElement(name, at, value)
	}
}

func (sh *shell) appended(attrs attributes, old, value string) string {
	if attrs&attrInteger != 0 {
		return strconv.FormatInt(sh.evaluate(old)+sh.evaluate(value), 10)
	}
	sh.m.Fit(len(old) + len(value))
	return old + value
}

// convert returns a value as a variable with these attributes keeps it.
func (sh *shell) convert(attrs attributes, value string) string {
	switch {
	case attrs&attrInteger != 0:
		defer func(outer bool) { sh.errorDropsInput = outer }(sh.errorDropsInput)
		sh.errorDropsInput = true
		return strconv.FormatInt(sh.evaluate(value), 10)
	case attrs&attrLower != 0:
		return sh.changeCase(value, ',', true, nil)
	case attrs&attrUpper != 0:
		return sh.changeCase(value, '^', true, nil)
	case attrs&attrCapital != 0:
		return sh.changeCase(sh.changeCase(value, ',', true, nil), '^', false, nil)
	}
	return value
}

func (sh *shell) assignElements(name string, elements []element, appends bool) bool {
	name, old := sh.resolve(name)
	if !sh.checkWritable(name, old) {
		return false
	}
	if !isName(name) {
		sh.errorf("`%s': not a valid identifier", name)
		return false
	}
	v := sh.writable(name)
	if v.attrs&attrDynamic != 0 {
		return true
	}
	if !appends {
		sh.clearElements(v)
	}
	sh.makeArray(v, attrIndexed)
	if v.attrs &^= attrUnset; v.dict != nil {
		sh.assignPairs(name, elements)
		return true
	}
	next := slot{index: v.list.end()}
	for _, e := range elements {
		if e.hasKey {
			at, ok := sh.indexSlot(name, sh.evaluate(e.key))
			if !ok {
				sh.errorf("[%s]=%s: bad array subscript", e.key, e.value)
				continue
			}
			next = at
		}
		sh.m.Tick()
		sh.assignAt(name, next, e.value, e.appends)
		next.index++
	}
	return true
}

// assignPairs fills an associative array from [key]=value words, or from keys and values in turn.
func (sh *shell) assignPairs(name string, elements []element) {
	alternating := len(elements) > 0 && !elements[0].hasKey
	for i := 0; i < len(elements); i++ {
		e := elements[i]
		if alternating {
			if e, i = (element{key: e.value, hasKey: true}), i+1; i < len(elements) {
				e.value = elements[i].value
			}
		}
		switch {
		case !e.hasKey:
			sh.errorf("%s: %s: must use subscript when assigning associative array", name, e.value)
		case e.key == "":
			sh.errorf("[]=%s: bad array subscript", e.value)
		default:
			sh.assignAt(name, slot{key: e.key}, e.value, e.appends)
		}
	}
}
