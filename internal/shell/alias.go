package shell

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
)

type activeAlias struct {
	name string
	left int // the length of the input that follows its text
}

func (l *lexer) expandAlias(name string, end int) bool {
	if len(l.aliases) == 0 {
		return false
	}
	left := len(l.src) - l.pos
	l.expanding = slices.DeleteFunc(l.expanding, func(a activeAlias) bool { return left <= a.left })
	afterBlank := false
	for n := len(l.afterBlank); n > 0 && left <= l.afterBlank[n-1]; n-- {
		afterBlank, l.afterBlank = true, l.afterBlank[:n-1]
	}
	value, ok := l.aliases[name]
	if !ok || l.position > atPrefix && !afterBlank || slices.ContainsFunc(l.expanding, func(a activeAlias) bool { return a.name == name }) {
		return false
	}
	rest := l.src[end:]
	l.m.Fit(len(value) + len(rest))
	l.src, l.pos = value+rest, 0
	endsAnother := len(l.expanding) > 0 && l.expanding[len(l.expanding)-1].left == len(rest) // whose own end then decides
	l.expanding = append(l.expanding, activeAlias{name, len(rest)})
	if !endsAnother && (strings.HasSuffix(value, " ") || strings.HasSuffix(value, "\t")) {
		l.afterBlank = append(l.afterBlank, len(rest))
	}
	if afterBlank {
		l.afterBlank = append(l.afterBlank, len(l.src))
	}
	return true
}

func (sh *shell) printAlias(name string, reusable bool) int {
	command := "alias "
	if strings.HasPrefix(name, "-") {
		command += "-- "
	} else if sh.options[optPosix] && !reusable {
		command = ""
	}
	return sh.print("alias", command, name, "=", sh.quoted(quote.Single, sh.aliases.m[name]), "\n")
}

func builtinAlias(sh *shell, args []string) (status int) {
	o, ok := sh.flagsOf(args, "p")
	if !ok {
		return 2
	} else if len(o.args) == 0 || o.has('p') {
		o.args = append(sh.aliases.names(), o.args...)
	}
	for _, arg := range o.args {
		name, value, defines := strings.Cut(arg, "=")
		switch _, known := sh.aliases.m[name]; {
		case defines && name != "" && strings.ContainsAny(name, metacharacters+"/$`'\"\\"):
			status = sh.errorf("alias: `%s': invalid alias name", name)
		case defines && name != "":
			sh.setText(&sh.aliases, name, value)
		case known:
			sh.printAlias(name, o.has('p'))
		default:
			status = sh.errorf("alias: %s: not found", arg)
		}
	}
	return status
}

func builtinUnalias(sh *shell, args []string) (status int) {
	o, ok := sh.flagsOf(args, "a")
	switch {
	case !ok:
		return 2
	case o.has('a'):
		o.args = sh.aliases.names()
	case len(o.args) == 0:
		return sh.usage("unalias")
	}
	for _, name := range o.args {
		if _, known := sh.aliases.m[name]; !known {
			status = sh.errorf("unalias: %s: not found", name)
		}
		sh.deleteText(&sh.aliases, name)
	}
	return status
}
