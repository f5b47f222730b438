package jq

import "strings"

func (p *parser) patterns() []*pattern {
	list := []*pattern{p.pattern(nil)}
	for p.accept("?//") {
		list = append(list, p.pattern(nil))
	}
	return list
}

func (p *parser) pattern(key *node) *pattern {
	p.e.m.Enter()
	defer p.e.m.Leave()
	pat := &pattern{key: key}
	switch {
	case p.tok.kind == tokenVariable:
		pat.name = p.take(tokenVariable)
	case p.accept("["):
		for more := true; more; more = p.accept(",") {
			pat.parts = append(pat.parts, p.pattern(constNode(float64(len(pat.parts)))))
		}
		if !p.accept("]") {
			p.unexpected("',' or ']'")
		}
	case p.accept("{"):
		for more := true; more; more = p.accept(",") {
			pat.parts = append(pat.parts, p.memberPattern())
		}
		if !p.accept("}") {
			p.unexpected("',' or '}'")
		}
	default:
		p.unexpected("BINDING or '[' or '{'")
	}
	return pat
}

func (p *parser) memberPattern() *pattern {
	if p.tok.kind != tokenVariable {
		key := p.key()
		p.expect(":")
		return p.pattern(key)
	}
	name := p.take(tokenVariable)
	pat := &pattern{name: name, key: constNode(name)}
	if p.accept(":") {
		pat.parts = []*pattern{p.pattern(nil)}
	}
	return pat
}

// key reads the key of an object or of a pattern.
func (p *parser) key() *node {
	switch pos := p.tok.pos; {
	case p.tok.kind == tokenIdent, p.tok.kind == tokenKeyword:
		return constNode(p.take(p.tok.kind))
	case p.accept("("):
		n := p.expression(precPipe)
		p.finish(")")
		if n.op == opConst && kindOf(n.value) != kindString {
			p.fail(pos+1, p.e.badKey(n.value).Error())
		}
		return n
	}
	return p.quoted()
}

func (p *parser) term() *node {
	n := p.primary()
	for {
		switch {
		case p.tok.kind == tokenField:
			n = newNode(opIndex, n, constNode(p.take(tokenField)))
		case p.is("["):
			n = p.subscript(n)
		case !p.accept("."):
			return n
		case p.is("["):
			n = p.subscript(n)
		default:
			n = newNode(opIndex, n, p.quoted())
		}
		n.optional = p.accept("?")
	}
}

func (p *parser) subscript(target *node) *node {
	p.advance()
	if p.accept("]") {
		return newNode(opIterate, target)
	}
	n := newNode(opSlice, target, constNode(nil), constNode(nil))
	hasFrom := !p.is(":")
	if hasFrom {
		n.args[1] = p.expression(precPipe)
	}
	if !p.accept(":") {
		n.op, n.args = opIndex, n.args[:2]
	} else if !hasFrom || !p.is("]") {
		n.args[2] = p.expression(precPipe)
	}
	p.finish("]")
	return n
}

func (p *parser) primary() *node {
	p.e.m.Enter()
	defer p.e.m.Leave()
	switch t := p.tok; {
	case t.kind == tokenField:
		return newNode(opIdentity)
	case t.kind == tokenNumber:
		v, _ := p.e.parseNumber([]byte(p.take(tokenNumber)))
		return constNode(v)
	case t.kind == tokenQuote:
		return p.quoted()
	case t.kind == tokenFormat:
		if p.advance(); p.tok.kind == tokenQuote {
			return p.interpolation(t.text)
		}
		return &node{op: opString, name: t.text, args: []*node{constNode(""), newNode(opIdentity), constNode("")}}
	case t.kind == tokenVariable:
		return p.variable()
	case t.kind == tokenIdent:
		return p.call()
	case p.accept("."):
		if p.tok.kind != tokenQuote && p.tok.kind != tokenFormat {
			return newNode(opIdentity)
		}
		n := newNode(opIndex, newNode(opIdentity), p.quoted())
		n.optional = p.accept("?")
		return n
	case p.accept(".."):
		return &node{op: opCall, name: "recurse", pos: t.pos}
	case p.accept("break"):
		return &node{op: opBreak, name: p.take(tokenVariable), pos: t.pos}
	case p.accept("("):
		n := p.expression(precPipe)
		p.finish(")")
		return n
	case p.accept("["):
		if p.accept("]") {
			return newNode(opArray)
		}
		n := newNode(opArray, p.expression(precPipe))
		p.finish("]")
		return n
	case p.accept("{"):
		return p.object()
	case p.prevPos == 0 && t.pos == len(p.src)-len(strings.TrimLeft(p.src, " \t\n")):
		p.unexpected("end of file")
	}
	p.unexpected("")
	return nil
}

func (p *parser) variable() *node {
	pos := p.tok.pos
	name := p.take(tokenVariable)
	if name == "__loc__" {
		p.e.m.Scan(pos)
		return constNode(p.e.Object("file", p.source.file, "line", float64(p.source.lineOf(pos))))
	}
	return &node{op: opVariable, name: name, pos: pos}
}

func (p *parser) call() *node {
	n := &node{op: opCall, pos: p.tok.pos}
	n.name = p.take(tokenIdent)
	switch {
	case p.accept("("):
		for more := true; more; more = p.accept(";") {
			n.args = append(n.args, p.expression(precPipe))
		}
		p.closeList()
	case n.name == "null":
		return constNode(nil)
	case n.name == "true", n.name == "false":
		return constNode(n.name == "true")
	}
	return n
}

func (p *parser) object() *node {
	n := newNode(opObject)
	for !p.accept("}") {
		var key, value *node
		if t := p.tok; t.kind == tokenVariable {
			if key = p.variable(); !p.is(":") {
				key, value = constNode(t.text), key
			}
		} else if key = p.key(); !p.is(":") && t.kind != tokenPunct {
			value = newNode(opIndex, newNode(opIdentity), key)
		}
		if value == nil {
			p.expect(":")
			value = p.memberValue()
		}
		n.args = append(n.args, key, value)
		if !p.is("}") && !p.accept(",") {
			p.unexpected("'}'")
		}
	}
	return n
}

// memberValue reads the value of an object's member, which has no operators but | and negation.
func (p *parser) memberValue() *node {
	p.e.m.Call()
	defer p.e.m.Return()
	negations := 0
	for p.accept("-") {
		negations++
	}
	n := p.term()
	for range negations {
		n = newNode(opNegate, n)
	}
	if p.accept("|") {
		return newNode(opPipe, n, p.memberValue())
	}
	return n
}

// quoted reads a string, with its format if it has one.
func (p *parser) quoted() *node {
	format := "text"
	if p.tok.kind == tokenFormat {
		format = p.take(tokenFormat)
	}
	if p.tok.kind != tokenQuote {
		p.unexpected("")
	}
	return p.interpolation(format)
}

// interpolation reads a string whose opening quote is the current token.
func (p *parser) interpolation(format string) *node {
	p.e.m.Enter()
	defer p.e.m.Leave()
	n := &node{op: opString, name: format}
	for {
		n.args = append(n.args, constNode(p.stringText()))
		if p.src[p.pos] == '"' {
			break
		}
		p.pos += len(`\(`)
		p.brackets = append(p.brackets, ')')
		p.advance()
		n.args = append(n.args, p.expression(precPipe))
		if !p.is(")") {
			p.unexpected("")
		}
	}
	p.pos++
	p.advance()
	if len(n.args) == 1 {
		return n.args[0]
	}
	return n
}

// stringText reads up to the closing quote or an interpolation.
func (p *parser) stringText() Value {
	var text []byte
	for {
		rest := p.src[p.pos:]
		plain := strings.IndexAny(rest, `"\`)
		if plain < 0 {
			p.tok, p.prevPos = token{kind: tokenEnd}, p.pos
			p.unexpected("QQSTRING_TEXT or QQSTRING_INTERP_START or QQSTRING_END")
		}
		text, rest = append(text, rest[:plain]...), rest[plain:]
		p.pos += plain
		n := escapesLength(rest)
		if n == 0 {
			return p.e.String(text)
		}
		decoded, err := p.e.Parse(`"` + rest[:n] + `"`)
		if err != nil {
			p.fail(p.pos, err.Error())
		}
		text = append(text, decoded.(string)...)
		p.pos += n
	}
}

// escapesLength measures the run of escapes that s starts with.
func escapesLength(s string) int {
	n := 0
	for n < len(s) && s[n] == '\\' && !strings.HasPrefix(s[n:], `\(`) {
		if strings.HasPrefix(s[n:], `\u`) {
			n += wordLength(s[n+2 : min(len(s), n+6)])
		}
		n += 2
	}
	return min(n, len(s))
}
