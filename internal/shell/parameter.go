package shell

import (
	"strconv"
	"strings"
)

// A parameter is $name or ${...}.
type parameter struct {
	reference
	ctx      context
	quoted   bool
	besideAt bool // its quotes also hold an @ list
	indirect bool
	op       string // "" for the plain value, "len", "keys", "names", or the operator without its colon
	colon    bool

	operand       *word
	pattern       *pattern
	offset, count *arithmetic
}

// parameter compiles the inside of ${...}.
func (c *compiler) parameter(text string, ctx context) part {
	bad := failing("${" + text + "}: bad substitution")
	p := &parameter{ctx: ctx, quoted: ctx.quoted()}
	var rest string
	var ok bool
	if prefix := byteAt(text, 0); prefix == '#' || prefix == '!' {
		p.reference, rest, ok = c.parseReference(text[1:])
		switch {
		case ok && prefix == '#' && rest == "":
			p.op = "len"
			return p
		case ok && prefix == '#' && !p.special:
			return bad
		case ok && prefix == '!' && rest == "" && p.subscript.isAll():
			p.op = "keys"
			return p
		case ok && prefix == '!' && (rest == "*" || rest == "@") && p.subscript == nil && isName(p.name):
			p.op, p.subscript = "names", &subscript{text: rest}
			return p
		}
		p.indirect = ok && prefix == '!' && (p.name != "-" || rest == "")
	}
	if !p.indirect {
		if p.reference, rest, ok = c.parseReference(text); !ok {
			return bad
		}
	}
	if rest != "" && !c.operator(p, rest, ctx) {
		return bad
	}
	return p
}

func (c *compiler) operator(p *parameter, text string, ctx context) (ok bool) {
	if p.colon = text[0] == ':' && len(text) > 1 && strings.IndexByte("-=?+", text[1]) >= 0; p.colon {
		text = text[1:]
	}
	p.op = text[:1]
	if strings.Contains("#%^,~/", p.op) && (byteAt(text, 1) == text[0] || p.op == "/" && strings.IndexByte("#%", byteAt(text, 1)) >= 0) {
		p.op = text[:2]
	}
	rest := text[len(p.op):]
	switch text[0] {
	case '-', '=', '?', '+':
		inner := operand
		if ctx.quoted() {
			inner = quotedOperand
		} else if ctx == assigned {
			inner = assigned
		}
		p.operand = c.deferredWord(rest, inner)
	case '#', '%':
		p.pattern = c.pattern(rest)
	case '^', ',', '~':
		if rest != "" {
			p.pattern = c.pattern(rest)
		}
	case '/':
		skip := 0
		if p.op == "//" && strings.HasPrefix(rest, "/") {
			skip = 1
		}
		end := skip + c.indexOutside(rest[skip:], "/")
		p.pattern, p.operand = c.pattern(rest[:end]), c.word(rest[min(end+1, len(rest)):], plain)
	case ':':
		end := c.sliceColon(rest)
		if p.offset = c.arithmetic(rest[:end]); end < len(rest) {
			p.count = c.arithmetic(rest[end+1:])
		}
		return rest != ""
	case '@':
		p.op = text
		return len(rest) == 1 && strings.Contains("QEPAKaUuLk", rest)
	default:
		return false
	}
	return true
}

// sliceColon returns the offset of the colon between offset and length, or len(text).
func (c *compiler) sliceColon(text string) (i int) {
	for conditionals := 0; i < len(text); i = c.skip(text, i, false) {
		if text[i] == '?' {
			conditionals++
		} else if text[i] == ':' {
			if conditionals--; conditionals < 0 {
				break
			}
		}
	}
	return i
}

// target follows ${!name} to what it names.
func (p *parameter) target(sh *shell) reference {
	holder := sh.valueOf(p.reference)
	if holder.isList {
		holder.text = strings.Join(holder.list, " ")
	}
	if !holder.set {
		if p.position > 0 || p.special || sh.vars.m[p.name] != nil {
			return newReference("999999999", nil)
		}
		sh.fail("%s: invalid indirect expansion", p.reference)
	}
	r, rest, ok := scanner{sh.m}.parseReference(holder.text)
	if !ok || rest != "" {
		sh.fail("%s: invalid variable name", holder.text)
	}
	return r
}

func (p *parameter) expand(x *expander) {
	sh, r := x.sh, p.reference
	var v value
	switch own := sh.vars.m[p.name]; {
	case p.op == "" && own != nil && own.attrs&^attrsOfPlain == 0 && !p.indirect && p.subscript == nil:
		x.addResult(own.value, p.quoted)
		return
	case p.op == "len":
		x.addResult(strconv.Itoa(sh.length(r)), p.quoted)
		return
	case p.op == "names":
		v = listValue(sh.variableNames(p.name), p.subscript.text == "*")
	case p.op == "keys":
		v = listValue(sh.lookup(p.name).keys(sh), p.subscript.text == "*")
		if v.star && !p.quoted && x.splits && sh.ifs() == "" {
			v = value{text: strings.Join(v.list, " "), set: true}
		}
	case p.indirect && own != nil && own.attrs&attrNameref != 0 && p.subscript == nil:
		v.text, _ = sh.resolve(p.name)
		v.set = true
	case p.indirect:
		r = p.target(sh)
		v = sh.valueOf(r)
	case p.op == ":" && r.subscript.isAll(): // the slice finds its own elements
	default:
		v = sh.valueOf(r)
	}
	if len(p.op) == 1 && strings.Contains("-=?+", p.op) {
		if p.alternative(x, r, &v) {
			return
		}
	} else {
		if !v.set && !v.isList && !r.subscript.isAll() {
			sh.checkUnbound(p.spelling())
		}
		v = p.transform(sh, r, v)
	}
	if v.isList {
		p.addList(x, v)
	} else {
		x.addResult(v.text, p.quoted)
	}
}

// addList holds bash's exceptions to the rule that * is joined by IFS, and @ by spaces.
func (p *parameter) addList(x *expander, v value) {
	ifs, derived := x.sh.ifs(), p.op != "" && !strings.Contains("-=?+", p.op)
	switch {
	case p.ctx == heredoc:
		v.star = v.star && (p.op == "names" || !p.special && !derived || strings.ContainsAny(p.op, "/^,~"))
	case p.besideAt && derived && x.splits && ifs != "":
		v.star = false
	case ifs == "" || ifs[0] == ' ' || v.star:
	case !x.splits:
		v.star = x.joining == joinByIFS || x.joining == joinAsUsual && derived && (p.quoted || p.op == "names" || strings.ContainsAny(p.op[:1], "#%@"))
	case p.ctx == operand && p.op == "":
		for i, s := range v.list {
			if x.sh.m.Tick(); i > 0 {
				x.addResult(" ", false)
			}
			quotedText(s).expand(x)
		}
		x.hasList = true
		return
	}
	x.addList(v.list, v.star, p.quoted)
}

func (p *parameter) spelling() string {
	switch {
	case p.indirect:
		return "!" + p.reference.String()
	case p.position > 0, p.special:
		return "$" + p.name
	}
	return p.reference.String()
}

func (sh *shell) checkUnbound(name string) {
	if sh.options[optNounset] {
		sh.fatal("%s: unbound variable", name)
	}
}

// alternative handles the operators that test whether a parameter is set. It reports whether
// it has added the result; otherwise *v is that.
func (p *parameter) alternative(x *expander, r reference, v *value) (added bool) {
	sh := x.sh
	null := v.text == ""
	if v.isList {
		null = len(v.list) == 0 || len(v.list) == 1 && v.list[0] == "" ||
			v.star && p.quoted && sh.ifs() == "" && strings.Join(v.list, "") == ""
	}
	switch missing := !v.set || p.colon && null; {
	case p.op == "+" && missing:
		if v.isList && len(v.list) > 0 {
			*v = value{}
		}
	case p.op == "+", p.op == "-" && missing:
		x.addParts(p.operand.parts)
		x.started = x.started || p.quoted
		return true
	case p.op == "=" && missing:
		if r.special || r.position >= 0 {
			sh.fail("$%s: cannot assign in this way", r.name)
		}
		if !sh.assignTo(r, sh.expandString(p.operand), false) {
			panic(abort{status: 1})
		}
		*v = sh.valueOf(r)
	case p.op == "?" && missing:
		message := sh.expandString(p.operand)
		if len(p.operand.parts) == 0 && p.colon {
			message = "parameter null or not set"
		} else if len(p.operand.parts) == 0 {
			message = "parameter not set"
		}
		sh.fatal("%s: %s", strings.TrimPrefix(p.spelling(), "$"), message)
	}
	return false
}

func (sh *shell) length(r reference) int {
	if r.subscript.isAll() {
		v := sh.lookup(r.name)
		if v == nil && sh.options[optNounset] {
			sh.fail("%s: unbound variable", r.name)
		}
		return v.count()
	}
	v := sh.valueOf(r)
	if v.isList {
		return len(v.list)
	}
	if !v.set && (r.subscript == nil || sh.lookup(r.name) == nil) {
		sh.checkUnbound(r.String())
	}
	return sh.characters(v.text)
}
