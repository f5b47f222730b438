package shell

import (
	"strconv"
	"strings"
	"sync"
)

// A reference names a parameter, an element of an array, or all its elements.
type reference struct {
	name      string
	position  int // of a positional parameter, or -1
	special   bool
	subscript *subscript
}

func newReference(name string, sub *subscript) reference {
	r := reference{name: name, position: -1, special: !isNameByte(name[0]), subscript: sub}
	if isDigit(name[0]) {
		r.position, _ = strconv.Atoi(name)
	}
	return r
}

// A subscript is a key or arithmetic, depending on the array that it meets.
type subscript struct {
	text string

	keyOnce, indexOnce sync.Mutex
	key                *word
	index              *arithmetic
}

func (s *subscript) isAll() bool { return s != nil && (s.text == "@" || s.text == "*") }

// cached returns *slot, which compile fills on first use. Compiled code is shared by subshells.
func cached[T any](mu *sync.Mutex, slot **T, compile func() *T) *T {
	mu.Lock()
	value := *slot
	mu.Unlock()
	if value == nil {
		value = compile()
		mu.Lock()
		*slot = value
		mu.Unlock()
	}
	return value
}

func (sh *shell) key(s *subscript) string {
	return sh.expandString(cached(&s.keyOnce, &s.key, func() *word { return sh.compiler().deferredWord(s.text, plain) }))
}

func (sh *shell) index(s *subscript) int64 {
	defer func(outer bool) { sh.errorDropsInput = outer }(sh.errorDropsInput)
	sh.errorDropsInput = true
	return cached(&s.indexOnce, &s.index, func() *arithmetic { return sh.compiler().arithmetic(s.text) }).value(sh)
}

// parseReference reads the reference that text starts with.
func (sc scanner) parseReference(text string) (r reference, rest string, ok bool) {
	n := nameLength(text)
	if n > 0 && byteAt(text, n) == '[' {
		if end := sc.trySubscript(text, n); end > n+2 {
			return newReference(text[:n], &subscript{text: text[n+1 : end-1]}), text[end:], true
		}
		return r, "", false
	}
	if n = max(n, digitsLength(text)); n == 0 && text != "" && strings.IndexByte("@*#?$!-", text[0]) >= 0 {
		n = 1
	}
	if n == 0 {
		return r, "", false
	}
	return newReference(text[:n], nil), text[n:], true
}

func (r reference) String() string {
	if r.subscript != nil {
		return r.name + "[" + r.subscript.text + "]"
	}
	return r.name
}

// A value is what a reference stands for: a string, or a list.
type value struct {
	text              string
	list              []string
	set, isList, star bool
}

func listValue(list []string, star bool) value {
	return value{list: list, set: len(list) > 0, isList: true, star: star}
}

func (sh *shell) valueOf(r reference) value {
	switch {
	case r.position == 0:
		return value{text: sh.name, set: true}
	case r.position > len(sh.args):
		return value{}
	case r.position > 0:
		return value{text: sh.args[r.position-1], set: true}
	case r.special:
		return sh.specialParameter(r.name[0])
	}
	name, v := sh.resolve(r.name)
	if target, ok := sh.elementReference(name); ok && r.subscript == nil {
		return sh.valueOf(target)
	}
	if v = sh.current(name, v); r.subscript.isAll() {
		return listValue(v.values(sh), r.subscript.text == "*")
	}
	var result value
	if r.subscript != nil {
		result.text, result.set = sh.element(name, r.subscript)
	} else {
		result.text, result.set = v.first()
	}
	return result
}

func (sh *shell) specialParameter(name byte) value {
	number := 0
	switch name {
	case '@', '*':
		return listValue(sh.args, name == '*')
	case '-':
		return value{text: sh.optionLetters(), set: true}
	case '#':
		number = len(sh.args)
	case '?':
		number = sh.status
	case '$':
		number = sh.pid
	case '!':
		if number = sh.lastJob; number == 0 {
			return value{}
		}
	}
	return value{text: strconv.Itoa(number), set: true}
}
