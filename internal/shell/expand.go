package shell

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/vfs"
)

// An expander gathers the parts of a word into fields, or into one string.
type expander struct {
	sh      *shell
	splits  bool // it makes fields
	joining joining
	fields  []string

	first    string // the field so far, while it is one piece
	buffer   []byte
	unquoted [][2]int // the spans of the field that may be a pattern
	started  bool     // there is a field, if only an empty one
	hasMeta  bool
	spaced   bool // the last field was ended by IFS white space
	emptyAt  bool // "$@" had no elements

	hasList      bool // the word has $@ or an unquoted $*
	blankFirst   bool // it starts with IFS white space
	phantomFirst bool // and then with another separator, which made an empty field
	wordStart    int  // the index of its first field
}

// fieldCost is charged for each field, beside its text.
const fieldCost = 32

func (sh *shell) newExpander(splits bool) *expander {
	var x *expander
	if n := len(sh.spare); n > 0 {
		x, sh.spare = sh.spare[n-1], sh.spare[:n-1]
	} else {
		x = &expander{sh: sh}
	}
	x.splits, x.joining = splits, joinAsUsual
	return x
}

func (x *expander) recycle() {
	if x.reset(); cap(x.buffer) <= 1<<10 && cap(x.unquoted) <= 64 && len(x.sh.spare) < 4 {
		x.fields, x.spaced = nil, false
		x.sh.spare = append(x.sh.spare, x)
	}
}

func (x *expander) reset() {
	x.first, x.buffer, x.unquoted, x.started, x.hasMeta = "", x.buffer[:0], x.unquoted[:0], false, false
}

func (x *expander) addQuoted(s string) {
	if s == "" {
		return
	}
	x.started, x.spaced = true, false
	if x.first == "" && len(x.buffer) == 0 {
		x.first = s
		return
	}
	x.sh.hold(len(x.first) + len(s))
	x.sh.m.Scan(len(x.first) + len(s))
	x.buffer, x.first = append(append(x.buffer, x.first...), s...), ""
}

func (x *expander) addUnquoted(s string) {
	start := len(x.first) + len(x.buffer)
	x.addQuoted(s)
	if n := len(x.unquoted); n > 0 && x.unquoted[n-1][1] == start {
		x.unquoted[n-1][1] += len(s)
	} else {
		if n >= 64 {
			x.sh.hold(16)
		}
		x.unquoted = append(x.unquoted, [2]int{start, start + len(s)})
	}
	x.hasMeta = x.hasMeta || x.splits && strings.ContainsAny(s, "*?[(")
}

// addResult adds the value of an expansion.
func (x *expander) addResult(s string, quoted bool) {
	switch {
	case quoted:
		x.addQuoted(s)
	case x.splits:
		x.split(s, x.sh.ifs())
	default:
		x.addUnquoted(s)
	}
}

func (sh *shell) ifs() string {
	if v := sh.vars.m["IFS"]; v != nil && v.attrs&attrUnset == 0 {
		return v.scalar()
	}
	return " \t\n"
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

// nextSeparator returns the offset and size of the first character of s that is in ifs, or len(s), 0.
func nextSeparator(m *budget.Meter, s, ifs string) (at, size int) {
	if len(ifs) > 32 { // each character may cost a pass over it
		for at, r := range s {
			if m.Scan(4 * len(ifs)); strings.ContainsRune(ifs, r) {
				_, size = utf8.DecodeRuneInString(s[at:])
				return at, size
			}
		}
		return len(s), 0
	}
	if at = strings.IndexAny(s, ifs); at < 0 {
		at = len(s)
	}
	m.Scan(4 * at)
	_, size = utf8.DecodeRuneInString(s[at:])
	return at, size
}

func (x *expander) split(s, ifs string) {
	for rest := s; rest != ""; {
		at, size := nextSeparator(x.sh.m, rest, ifs)
		if at > 0 {
			x.addUnquoted(slice(s, rest[:at]))
		}
		if size == 0 {
			return
		}
		blank := isSpace(rest[at])
		if !x.started && len(x.fields) == x.wordStart {
			x.phantomFirst, x.blankFirst = x.blankFirst && !blank, x.blankFirst || blank
		}
		if x.started || !blank && !x.spaced {
			x.endField()
			x.spaced = blank
		} else {
			x.spaced = x.spaced && blank
		}
		rest = rest[at+size:]
	}
}

// slice returns part, which lies in whole, in a form that does not keep a large whole alive.
func slice(whole, part string) string {
	if len(whole) > 128 && len(part) < len(whole)/2 {
		return strings.Clone(part)
	}
	return part
}

// addList adds the elements of $@ or $*, or of an array.
func (x *expander) addList(list []string, star, quoted bool) {
	x.sh.m.Work(len(list))
	separator := " "
	if ifs := x.sh.ifs(); star || x.splits && !quoted {
		_, size := utf8.DecodeRuneInString(ifs)
		separator = ifs[:size]
	}
	x.emptyAt, x.hasList = x.emptyAt || len(list) == 0 && !star, x.hasList || !star || !quoted
	for i, s := range list {
		switch {
		case i == 0:
		case !x.splits || quoted && star || !quoted && separator != "":
			x.addResult(separator, quoted)
		case x.started:
			x.endField()
		}
		x.addResult(s, quoted)
		x.started = x.started || quoted
	}
}

func (x *expander) text() string {
	if len(x.buffer) == 0 {
		return x.first
	}
	return string(x.buffer)
}

// quoting returns the field with escape applied to all that was quoted.
func (x *expander) quoting(escape func([]byte, string) []byte) string {
	text, at := x.text(), 0
	if len(x.unquoted) == 1 && x.unquoted[0] == [2]int{0, len(text)} {
		return text
	}
	x.sh.m.Fit(2 * len(text))
	var out []byte
	for _, span := range x.unquoted {
		out, at = append(escape(out, text[at:span[0]]), text[span[0]:span[1]]...), span[1]
	}
	return string(escape(out, text[at:]))
}

func (x *expander) endField() {
	sh := x.sh
	sh.hold(fieldCost + len(x.first)) // it shares a variable's bytes, but commands join and copy their arguments
	matched := false
	if x.hasMeta && !sh.options[optNoglob] {
		if pattern := x.quoting(glob.AppendQuoted); glob.HasMeta(pattern, sh.patternFlags()) {
			names := sh.expandGlob(pattern)
			if len(names) == 0 && sh.options[optFailglob] {
				sh.fail("no match: %s", x.text())
			}
			x.fields, matched = append(x.fields, names...), len(names) > 0 || sh.options[optNullglob]
		}
	}
	if !matched {
		x.fields = append(x.fields, x.text())
	}
	x.reset()
}

func (x *expander) addParts(parts []part) {
	for _, p := range parts {
		p.expand(x)
	}
}

func (t unquotedText) expand(x *expander) { x.addUnquoted(string(t)) }
func (t splitText) expand(x *expander)    { x.addResult(string(t), false) }
func (c *computed) expand(x *expander)    { x.addResult(c.value(x.sh), c.quoted) }

func (t quotedText) expand(x *expander) {
	x.addQuoted(string(t))
	x.started = true
}

func (d doubleQuoted) expand(x *expander) {
	x.emptyAt = false
	x.addParts(d)
	x.started = x.started || !x.emptyAt
}

func (t tilde) expand(x *expander) {
	if dir, ok := x.sh.tilde(string(t)); ok {
		quotedText(dir).expand(x)
	} else {
		x.addUnquoted("~" + string(t))
	}
}

func (sh *shell) tilde(name string) (string, bool) {
	switch name {
	case "":
		if home, ok := sh.lookupValue("HOME"); ok {
			return home, true
		}
		return vfs.Home, true
	case "user":
		return vfs.Home, true
	case "root":
		return "/root", true
	case "+":
		return sh.lookupValue("PWD")
	case "-":
		return sh.lookupValue("OLDPWD")
	}
	if isNumber(name) {
		name = "+" + name
	}
	if i, ok := sh.stackIndex(name); ok && i >= 0 {
		return sh.directories()[i], true
	}
	return "", false
}

// expandWords appends the fields of words, after every kind of expansion.
func (sh *shell) expandWords(fields []string, words []*word) []string {
	x := sh.newExpander(true)
	x.fields = fields
	for _, w := range words {
		if w.source == "" || !sh.options[optBraceexpand] {
			x.addWord(w)
			continue
		}
		c, texts := sh.compiler(), sh.expandBraces(w.source)
		c.afterBraces, x.fields = true, slices.Grow(x.fields, len(texts))
		for _, text := range texts {
			if text != "" && !strings.ContainsAny(text, "\\'\"$`~*?[(") {
				x.fields = append(x.fields, text)
			} else {
				x.addWord(c.deferredWord(text, plain))
			}
		}
	}
	fields = x.fields
	x.recycle()
	return fields
}

func (x *expander) addWord(w *word) {
	if w.fixed {
		x.fields = append(x.fields, w.text)
		return
	}
	x.spaced, x.hasList, x.blankFirst, x.phantomFirst, x.wordStart = false, false, false, false, len(x.fields)
	if x.addParts(w.parts); x.started {
		x.endField()
	}
	if x.phantomFirst && x.hasList { // in such a word bash takes both for one separator
		x.fields = slices.Delete(x.fields, x.wordStart, x.wordStart+1)
	}
	x.reset()
}

// expandString expands a word without splitting it or matching files.
func (sh *shell) expandString(w *word) string { return sh.expandJoining(w, joinAsUsual) }

// A joining is how an @ list becomes part of a string.
type joining uint8

const (
	joinAsUsual joining = iota
	joinByIFS
	joinBySpaces
)

func (sh *shell) expandJoining(w *word, how joining) string {
	if w.fixed {
		return w.text
	}
	x := sh.newExpander(false)
	x.joining = how
	x.addParts(w.parts)
	text := x.text()
	x.recycle()
	return text
}

// expandQuoting is expandString for a pattern of some kind, whose quoted parts are escaped.
func (sh *shell) expandQuoting(w *word, escape func([]byte, string) []byte) string {
	x := sh.newExpander(false)
	x.addParts(w.parts)
	text := x.quoting(escape)
	x.recycle()
	return text
}
