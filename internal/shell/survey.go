package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A survey lists the commands that can be read from a script without running it.
type survey struct {
	scanner
	extglob   bool
	commands  []readCommand
	functions []string
	steps     int
}

type readCommand struct {
	words   []string // those before the first that needs expanding
	partial bool
	program bool // it cannot be a function or an alias
}

// EachCommand calls visit, until it returns false, with the known words of each builtin and
// program that a script names; partial says that more follow. It passes over what follows a
// syntax error, or is too costly to read, so the list may be short.
func (s *Session) EachCommand(pool *budget.Pool, text string, isProgram func(string) bool, visit func(words []string, partial bool) bool) {
	const maxDepth = 100
	v := &survey{extglob: s.sh.options[optExtglob] || strings.Contains(text, "extglob")}
	m := budget.NewMeter(pool, maxDepth, v)
	defer m.Close()
	v.m = &m
	_ = budget.Catch(func() { v.script(strings.ReplaceAll(text, "\x00", "")) })
	slices.Sort(v.functions)
	mayDefine := false // an earlier command may have made functions or aliases that cannot be seen
	for _, c := range v.commands {
		name := c.words[0]
		_, defined := slices.BinarySearch(v.functions, name)
		_, aliased := s.sh.aliases.m[name]
		if !c.program && (defined || aliased || s.sh.functions.m[name] != nil || mayDefine && !isProgram(name) && builtins()[name].run == nil) {
			continue
		}
		mayDefine = mayDefine || name == "source" || name == "." || name == "eval" || name == "alias"
		if !visit(c.words, c.partial) {
			return
		}
	}
}

// Poll bounds the survey, which comes before the run's time limit starts.
func (v *survey) Poll(steps int) {
	const maxSteps = 5 << 20
	if v.steps += steps; v.steps > maxSteps {
		panic(&budget.Breach{Limit: budget.Steps, Max: maxSteps})
	}
}

func (v *survey) script(text string) {
	v.m.Enter()
	defer v.m.Leave()
	l := lexer{scanner: v.scanner, src: text, extglob: v.extglob}
	_ = catchSyntax(func() {
		for l.command() {
			for _, stmt := range l.parse() {
				syntax.Walk(stmt, func(node syntax.Node) bool { return v.node(&l.skeleton, node) })
			}
			for _, t := range l.tokens {
				v.token(t)
			}
		}
	})
}

func (v *survey) node(s *skeleton, node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.FuncDecl:
		if node.Name != nil {
			v.functions = append(v.functions, s.lookup(node.Name.Value).text)
		}
	case *syntax.CallExpr:
		c := readCommand{words: make([]string, 0, len(node.Args))}
		for _, arg := range node.Args {
			if t := s.token(arg); t.kind == plainToken {
				word, known := knownWord(t.text)
				if c.partial = !known; c.partial {
					break
				}
				c.words = append(c.words, word)
			}
		}
		v.command(c)
		return false
	}
	return true
}

// command adds a command, and the one that it plainly runs.
func (v *survey) command(c readCommand) {
	for ; len(c.words) > 0; c.program = true {
		if name, ok := strings.CutPrefix(strings.TrimPrefix(c.words[0], "/usr"), "/bin/"); ok {
			c.words, c.program = append([]string{name}, c.words[1:]...), true
		}
		v.m.Scan(16 * len(c.words))
		v.commands = append(v.commands, c)
		name, args := c.words[0], c.words[1:]
		switch name {
		case "bash", "sh":
			if len(args) > 1 && strings.HasPrefix(args[0], "-") && !strings.HasPrefix(args[0], "--") && strings.HasSuffix(args[0], "c") {
				v.script(args[1])
			}
			return
		case "eval":
			if !c.partial {
				v.script(strings.Join(args, " "))
			}
			return
		case "env", "sudo":
			for len(args) > 0 && strings.Index(args[0], "=") > 0 && args[0][0] != '-' {
				args = args[1:]
			}
		case "xargs":
			c.partial = true
		case "builtin", "command", "exec", "nohup":
		default:
			return
		}
		if c.words = args; len(args) > 0 && strings.HasPrefix(args[0], "-") {
			return
		}
	}
}

func (v *survey) token(t token) {
	if r := t.redirect; r == nil {
		v.substitutions(t.text, false)
	} else if !r.isHeredoc() {
		v.substitutions(r.target, false)
	} else if _, quoted := r.delimiter(); !quoted {
		v.substitutions(r.body, true)
	}
}

// substitutions surveys the commands within a word, or within the body of a here-document.
func (v *survey) substitutions(s string, isBody bool) {
	if !strings.ContainsAny(s, "(`") {
		return
	}
	for i, quoted := 0, isBody; i < len(s); {
		switch c := s[i]; {
		case c == '"' && !isBody:
			i, quoted = i+1, !quoted
		case c == '`':
			end := skipEscaped(s, i)
			v.script(strings.NewReplacer("\\`", "`", `\\`, `\`, `\$`, "$").Replace(s[i+1 : end-1]))
			i = end
		case byteAt(s, i+1) == '(' && (c == '$' || !quoted && (c == '<' || c == '>')) && v.skipArithmetic(s, i+1) < 0:
			end := v.skipCommands(s, i+1)
			v.script(s[i+2 : end-1])
			i = end
		case c == '\\' || c == '\'' || c == '$' && byteAt(s, i+1) == '\'':
			i = v.skip(s, i, quoted)
		default:
			i++
		}
	}
}

// knownWord removes the quotes of a word that needs no other expansion.
func knownWord(text string) (word string, ok bool) {
	if text == "[" || text == "{}" || !strings.ContainsAny(text, "'\"\\$`*?[{(~") {
		return text, true
	}
	var out []byte
	var within byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == within:
			within = 0
		case within == '\'':
			out = append(out, c)
		case c == '$' || c == '`' || within == 0 && (strings.IndexByte("*?[{(", c) >= 0 || c == '~' && (i == 0 || text[i-1] == '=')):
			return "", false
		case within == 0 && (c == '\'' || c == '"'):
			within = c
		case c == '\\' && i+1 < len(text) && (within == 0 || strings.IndexByte("$`\"\\\n", text[i+1]) >= 0):
			if i++; text[i] != '\n' {
				out = append(out, text[i])
			}
		default:
			out = append(out, c)
		}
	}
	return string(out), true
}
