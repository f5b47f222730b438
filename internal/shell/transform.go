package shell

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/quote"
)

// transform applies an operator that changes a value, or each element of a list.
func (p *parameter) transform(sh *shell, r reference, v value) value {
	switch p.op {
	case "", "keys", "names":
		return v
	case ":":
		return p.slice(sh, r, v)
	case "@A", "@a", "@K", "@k":
		return p.describe(sh, r, v)
	}
	change := p.changer(sh)
	if !v.isList {
		if v.set {
			v.text = change(v.text)
		}
		return v
	}
	sh.hold(fieldCost * len(v.list))
	v.list = slices.Clone(v.list)
	for i, text := range v.list {
		sh.m.Tick()
		v.list[i] = change(text)
	}
	return v
}

// changer expands the operator's words once, and returns what it does to a string.
func (p *parameter) changer(sh *shell) func(string) string {
	longest := len(p.op) == 2
	switch p.op[0] {
	case '#':
		matcher := sh.glob(p.pattern, sh.patternFlags())
		return func(s string) string { return slice(s, s[max(0, matcher.Prefix(sh.m, s, longest)):]) }
	case '%':
		matcher := sh.glob(p.pattern, sh.patternFlags())
		return func(s string) string {
			if start := matcher.Suffix(sh.m, s, longest); start >= 0 {
				return slice(s, s[:start])
			}
			return s
		}
	case '/':
		return p.replacer(sh)
	case '^', ',', '~':
		var matcher *glob.Pattern
		if p.pattern != nil {
			matcher = sh.glob(p.pattern, sh.patternFlags())
		}
		return func(s string) string { return sh.changeCase(s, p.op[0], longest, matcher) }
	}
	return func(s string) string {
		switch p.op {
		case "@U", "@u":
			return sh.changeCase(s, '^', p.op == "@U", nil)
		case "@L":
			return sh.changeCase(s, ',', true, nil)
		case "@P":
			return sh.prompt(s)
		case "@E":
			sh.hold(len(s))
			text, _ := printf.Unescape(nil, s, printf.ANSIC)
			return string(text)
		}
		return sh.quoted(quote.Reusable, s)
	}
}

// quoted applies one of package quote's forms, within the budget.
func (sh *shell) quoted(form func(string) string, s string) string {
	sh.m.Fit(budget.Times(len(s), quote.MaxGrowth))
	s = form(s)
	sh.hold(len(s))
	return s
}

func (sh *shell) changeCase(s string, op byte, all bool, only *glob.Pattern) string {
	sh.hold(len(s))
	sh.m.Scan(8 * len(s))
	out, wide := make([]byte, 0, len(s)), sh.utf8()
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch char := s[i : i+size]; {
		case r >= utf8.RuneSelf && (size == 1 || !wide), only != nil && !only.Match(sh.m, char):
			out = append(out, char...)
		case op == '^' || op == '~' && unicode.IsLower(r):
			out = utf8.AppendRune(out, unicode.ToUpper(r))
		default:
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
		if i += size; !all {
			return string(out) + s[i:]
		}
	}
	return string(out)
}

func escapeAmpersand(dst []byte, s string) []byte {
	for i := range len(s) {
		if s[i] == '&' || s[i] == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, s[i])
	}
	return dst
}

// replacementPieces splits a replacement at each & that stands for the match.
func (sh *shell) replacementPieces(w *word) []string {
	if !sh.options[optPatsubReplacement] {
		return []string{sh.expandString(w)}
	}
	text := sh.expandQuoting(w, escapeAmpersand)
	if !strings.ContainsAny(text, `&\`) {
		return []string{text}
	}
	sh.hold(budget.Times(len(text), 17))
	var pieces []string
	var piece []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '&' {
			pieces, piece = append(pieces, string(piece)), piece[:0]
			continue
		}
		if next := byteAt(text, i+1); text[i] == '\\' && (next == '&' || next == '\\') {
			i++
		}
		piece = append(piece, text[i])
	}
	return append(pieces, string(piece))
}

// anchoredPattern returns the pattern of ${x/...} and its operator, which a # or % from an expansion also decides.
func (p *parameter) anchoredPattern(sh *shell) (*glob.Pattern, string) {
	if parts := p.pattern.word.parts; p.op == "/" && len(parts) > 0 {
		if _, unquoted := parts[0].(*parameter); unquoted {
			text, op := sh.expandQuoting(p.pattern.word, glob.AppendQuoted), p.op
			if c := byteAt(text, 0); c == '#' || c == '%' {
				text, op = text[1:], op+text[:1]
			}
			return glob.Compile(sh.m, text, sh.matchFlags()), op
		}
	}
	return sh.glob(p.pattern, sh.matchFlags()), p.op
}

func (p *parameter) replacer(sh *shell) func(string) string {
	matcher, op := p.anchoredPattern(sh)
	pieces := sh.replacementPieces(p.operand)
	literal, isLiteral := matcher.Literal()
	find := func(s string) (start, end int) {
		switch {
		case op == "/#":
			end = matcher.Prefix(sh.m, s, true)
			return min(end, 0), end
		case op == "/%":
			return matcher.Suffix(sh.m, s, true), len(s)
		case isLiteral && literal == "":
			return -1, -1
		}
		return matcher.Find(sh.m, s)
	}
	return func(s string) string {
		start, end := find(s)
		if start < 0 {
			return s
		}
		x := sh.newExpander(false)
		defer x.recycle()
		for start >= 0 {
			sh.m.Work(len(pieces))
			x.addQuoted(s[:start])
			for i, piece := range pieces {
				if i > 0 {
					x.addQuoted(s[start:end])
				}
				x.addQuoted(piece)
			}
			if end == 0 && s != "" && op == "//" { // an empty match moves on by a character
				_, end = utf8.DecodeRuneInString(s)
				x.addQuoted(s[:end])
			}
			if s = s[end:]; op != "//" || s == "" {
				break
			}
			start, end = find(s)
		}
		x.addQuoted(s)
		return x.text()
	}
}

func (sh *shell) characters(s string) int {
	if sh.m.Scan(len(s)); isASCII(s) || !sh.utf8() {
		return len(s)
	}
	return utf8.RuneCountInString(s)
}

func isASCII(s string) bool {
	for ; len(s) >= 8; s = s[8:] {
		if (s[0]|s[1]|s[2]|s[3]|s[4]|s[5]|s[6]|s[7])&0x80 != 0 {
			return false
		}
	}
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// offsetOf returns where the character numbered n starts, or len(s).
func (sh *shell) offsetOf(s string, n int64) int {
	end := int(min(n, int64(len(s))))
	if sh.m.Scan(end); isASCII(s[:end]) || !sh.utf8() {
		return end
	}
	for i := range s {
		if n--; n < 0 {
			return i
		}
	}
	return len(s)
}

func (p *parameter) slice(sh *shell, r reference, v value) value {
	var array *variable
	if r.subscript.isAll() {
		if array = sh.lookup(r.name); array != nil && array.attrs&attrsOfArray == 0 {
			v, array = value{text: array.value, set: true}, nil
		} else if array == nil || array.list == nil {
			v = sh.valueOf(r)
		}
	}
	if !v.set && !v.isList && array == nil {
		return v
	}
	offset, count := p.offset.value(sh), int64(math.MaxInt64)
	if p.count != nil {
		count = p.count.value(sh)
	}
	if v.isList || array != nil {
		if count < 0 && len(sh.sliceList(r, array, v, offset, 1).list) > 0 {
			sh.fail("%s: substring expression < 0", p.count.source)
		}
		return sh.sliceList(r, array, v, offset, max(count, 0))
	}
	if offset < 0 {
		if offset += int64(sh.characters(v.text)); offset < 0 {
			return value{}
		}
	}
	text := v.text[sh.offsetOf(v.text, offset):]
	if count < 0 {
		if count += int64(sh.characters(text)); count < 0 && offset <= int64(sh.characters(v.text)) {
			sh.fail("%s: substring expression < 0", p.count.source)
		}
	}
	return value{text: slice(v.text, text[:sh.offsetOf(text, max(count, 0))])}
}

func (sh *shell) sliceList(r reference, array *variable, v value, offset, count int64) value {
	items := list{values: v.list}
	switch {
	case array != nil && array.list != nil:
		items, v.star = *array.list, r.subscript.text == "*"
	case array != nil && offset > 0: // bash counts an associative array's elements from 1
		offset--
	case array == nil && r.special && offset > 0:
		offset--
	case array == nil && r.special:
		items.values = append([]string{sh.name}, v.list...)
	}
	if offset < 0 {
		if offset += items.end(); offset < 0 {
			return listValue(nil, v.star)
		}
	}
	start, _ := items.find(offset)
	rest := items.values[start:]
	return listValue(rest[:min(count, int64(len(rest)))], v.star)
}

// describe handles the operators that tell of a variable's attributes and keys.
func (p *parameter) describe(sh *shell, r reference, v value) value {
	name, variable := sh.resolve(r.name)
	if variable != nil && variable.attrs&attrDynamic != 0 {
		variable = sh.current(name, variable)
	}
	isArray := variable != nil && variable.attrs&attrsOfArray != 0
	switch {
	case p.op == "@a":
		if v.text = ""; variable != nil {
			v.text = variable.attrs.letters()
		}
		if v.list = slices.Repeat([]string{v.text}, len(v.list)); !v.set && isArray {
			v.isList = false
		}
	case p.op == "@A" && r.special && v.isList && v.set:
		v.list = append([]string{"set", "--"}, (&parameter{op: "@Q"}).transform(sh, r, v).list...)
	case p.op == "@A" && variable == nil:
		return value{}
	case p.op == "@A" && v.isList && isArray:
		return listValue(strings.SplitN(sh.declaration(name, variable), " ", 3), v.star)
	case p.op == "@A":
		if v.isList {
			v.text, v.isList = variable.value, false
		}
		if v.text = "=" + sh.quoted(quote.Reusable, v.text); !v.set {
			v.text = ""
		}
		if letters := variable.attrs.letters(); letters != "" {
			name = "declare -" + letters + " " + name
		}
		if v.text = name + v.text; v.text == name && !strings.Contains(name, " ") {
			v.text = ""
		}
	case v.isList && isArray:
		return sh.pairs(variable, v, p.op == "@K")
	default:
		return (&parameter{op: "@Q"}).transform(sh, r, v)
	}
	return v
}

func (sh *shell) pairs(array *variable, v value, quoted bool) value {
	var pairs []string
	for i, key := range array.keys(sh) {
		text := v.list[i]
		if quoted {
			key, text = sh.quoted(quote.Key, key), sh.quoted(quote.Declare, text)
		}
		pairs = append(pairs, key, text)
	}
	if !quoted || len(pairs) == 0 {
		return listValue(pairs, v.star)
	}
	if array.dict != nil {
		pairs = append(pairs, "")
	}
	return value{text: strings.Join(pairs, " ")}
}
