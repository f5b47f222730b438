package shell

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
)

// There is no prompt to complete at, so complete only keeps what it is told, as the text that prints it.

const (
	completionFlags   = "abcdefgjksuvo:A:G:W:F:C:X:P:S:"
	completionOptions = "bashdefault default dirnames filenames noquote nosort nospace plusdirs"
	// The first actions also have a letter each.
	actionLetters     = "abcdefgjksuv"
	completionActions = `alias builtin command directory export file group job keyword service user variable
		arrayvar binding disabled enabled function helptopic hostname running setopt shopt signal stopped`
)

// A completion is the options of complete or compgen.
type completion struct {
	flags
	actions, options []string
}

func (sh *shell) completionOf(args []string, spec string) (c completion, ok bool) {
	if c.flags, ok = sh.flagsOf(args, spec); !ok {
		return c, false
	}
	actions := strings.Fields(completionActions)
	for _, v := range c.values {
		if v.name == "A" && !slices.Contains(actions, v.value) {
			return c, sh.errorf("%s: %s: invalid action name", args[0], v.value) == 0
		} else if v.name == "o" && !slices.Contains(strings.Fields(completionOptions), v.value) {
			return c, sh.errorf("%s: %s: invalid option name", args[0], v.value) == 0
		}
	}
	for i, action := range actions {
		if i < len(actionLetters) && c.has(actionLetters[i]) || slices.Contains(c.values, binding{"A", action}) {
			c.actions = append(c.actions, action)
		}
	}
	for option := range strings.FieldsSeq(completionOptions) {
		if slices.Contains(c.values, binding{"o", option}) {
			c.options = append(c.options, option)
		}
	}
	return c, true
}

func (c *completion) text(sh *shell) (text string) {
	for _, option := range c.options {
		text += "-o " + option + " "
	}
	for _, action := range c.actions {
		if i := slices.Index(strings.Fields(completionActions), action); i < len(actionLetters) {
			text += "-" + actionLetters[i:i+1] + " "
		} else {
			text += "-A " + action + " "
		}
	}
	for _, letter := range []byte("GWPSXCF") {
		if value, given := c.value(letter); given {
			if letter != 'F' {
				value = sh.quoted(quote.Single, value)
			}
			text += "-" + string(letter) + " " + value + " "
		}
	}
	return text
}

func builtinComplete(sh *shell, args []string) (status int) {
	c, ok := sh.completionOf(args, completionFlags+"prDEI")
	if !ok {
		return 2
	}
	names, defines := c.args, c.on+strings.Join(c.args, "") != "" && !c.has('p') && !c.has('r')
	if i := strings.IndexAny(c.on, "DEI"); i >= 0 {
		names = []string{"-" + c.on[i:i+1]}
	} else if len(names) == 0 && defines {
		return sh.usage("complete")
	} else if len(names) == 0 {
		names = sh.completers.names()
	}
	for _, name := range names {
		switch text, known := sh.completers.m[name]; {
		case defines:
			sh.setText(&sh.completers, name, c.text(sh))
		case !known:
			status = sh.errorf("complete: %s: no completion specification", name)
		case c.has('p') || !c.has('r'):
			sh.print("complete", "complete ", text, name, "\n")
		default:
			sh.deleteText(&sh.completers, name)
		}
	}
	return status
}

func builtinCompopt(sh *shell, args []string) int {
	c, ok := sh.completionOf(args, "+o:DEI")
	if !ok {
		return 2
	} else if len(c.args) == 0 && !strings.ContainsAny(c.on, "DEI") {
		return sh.errorf("compopt: not currently executing completion function")
	}
	sh.p.ReportUnsupported("compopt NAME")
	return sh.errorf("compopt: changing a completion is not supported in vsh")
}
