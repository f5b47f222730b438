package shell

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vsh/vsh/internal/text/quote"
)

// The options that change what vsh does. Those of set come before those of shopt, and each
// group is followed by the options that are only remembered.
const (
	optAllexport = iota
	optBraceexpand
	optErrexit
	optErrtrace
	optFunctrace
	optHashall
	optMonitor
	optNoclobber
	optNoexec
	optNoglob
	optNounset
	optPhysical
	optPipefail
	optPosix
	optVerbose
	optXtrace
	optEmacs
	optVi
	optHistexpand
	optHistory
	optKeyword
	optOnecmd
	firstShopt = 27
)

const (
	optCheckhash = firstShopt + iota
	optDotglob
	optExpandAliases
	optExtdebug
	optExtglob
	optFailglob
	optGlobskipdots
	optGlobstar
	optInheritErrexit
	optLastpipe
	optLocalvarInherit
	optLocalvarUnset
	optNocaseglob
	optNocasematch
	optNullglob
	optPatsubReplacement
	optSourcepath
	optVarredirClose
	optXpgEcho
	optCdableVars
	optExecfail
	optShiftVerbose
	optAssocExpandOnce
	optLoginShell
	optPromptvars
	optionCount = firstShopt + 57
)

// optionNames follows the order of the constants. A + marks what is on at the start.
var optionNames = sync.OnceValues(func() (names [optionCount]string, defaults [optionCount]bool) {
	for i, name := range strings.Fields(`allexport +braceexpand errexit errtrace functrace +hashall monitor noclobber noexec noglob
		nounset physical pipefail posix verbose xtrace emacs vi
		histexpand history keyword onecmd ignoreeof +interactive-comments nolog notify privileged

		checkhash dotglob expand_aliases extdebug extglob failglob +globskipdots globstar inherit_errexit lastpipe localvar_inherit
		localvar_unset nocaseglob nocasematch nullglob +patsub_replacement +sourcepath varredir_close xpg_echo
		cdable_vars execfail shift_verbose assoc_expand_once login_shell +promptvars
		autocd cdspell checkjobs +checkwinsize +cmdhist compat31 compat32 compat40 compat41 compat42
		compat43 compat44 +complete_fullquote direxpand dirspell +extquote +force_fignore +globasciiranges gnu_errfmt
		histappend histreedit histverify +hostcomplete huponexit +interactive_comments lithist mailwarn
		no_empty_cmd_completion noexpand_translation +progcomp progcomp_alias restricted_shell`) {
		names[i], defaults[i] = strings.CutPrefix(name, "+")
	}
	return names, defaults
})

// setLetters are the one-letter options, in the order that $- shows them.
const setLetters = "abefhkmnptuvxBCEHPT"

var letterOptions = [...]string{"allexport", "notify", "errexit", "noglob", "hashall", "keyword", "monitor", "noexec", "privileged",
	"onecmd", "nounset", "verbose", "xtrace", "braceexpand", "noclobber", "errtrace", "histexpand", "physical", "functrace"}

func findOption(name string, from, to int) (int, bool) {
	names, _ := optionNames()
	i := slices.Index(names[from:to], name)
	return from + i, i >= 0
}

func sortedOptions(from, to int) []string {
	names, _ := optionNames()
	return inBashsOrder(slices.Clone(names[from:to]), from)
}

func inBashsOrder(names []string, from int) []string {
	slices.Sort(names)
	if from == firstShopt && len(names) > 1 && names[1] == "autocd" { // bash's table has its first two out of order
		names[0], names[1] = names[1], names[0]
	}
	return names
}

func (sh *shell) enabledOptions(from, to int) string {
	names, _ := optionNames()
	enabled := make([]string, 0, 32)
	for option := from; option < to; option++ {
		if sh.options[option] {
			enabled = append(enabled, names[option])
		}
	}
	return strings.Join(inBashsOrder(enabled, from), ":")
}

func (sh *shell) optionLetters() (letters string) {
	for i, name := range letterOptions {
		if option, _ := findOption(name, 0, firstShopt); sh.options[option] {
			letters += setLetters[i : i+1]
		}
		if name == "hashall" && sh.interactive {
			letters += "i"
		}
	}
	return letters + sh.flags
}

func (sh *shell) setOption(option int, on bool) {
	names, _ := optionNames()
	switch name := names[option]; {
	case on && strings.HasPrefix(name, "compat"):
		sh.p.ReportUnsupported("option " + name)
		sh.errorf("warning: the option %s has no effect in vsh", name)
	case on && (option == optEmacs || option == optVi):
		sh.options[optEmacs], sh.options[optVi] = false, false
	case option == optPosix:
		if sh.options[optExpandAliases] = on || sh.interactive; !on {
			sh.unset("POSIXLY_CORRECT")
		} else if sh.vars.m["POSIXLY_CORRECT"] == nil {
			sh.set("POSIXLY_CORRECT", "y")
		}
	case option == optExtdebug:
		sh.options[optFunctrace], sh.options[optErrtrace], sh.outerArgs = on, on, sh.args
	}
	sh.options[option], sh.env = on, nil
}

// printOption shows an option for set -o or shopt, as a table row or as a command.
func (sh *shell) printOption(option int, asCommand bool) {
	names, _ := optionNames()
	on := statusOf(!sh.options[option])
	switch {
	case !asCommand:
		sh.print("set", fmt.Sprintf("%-15s\t%s\n", names[option], []string{"off", "on"}[on]))
	case option < firstShopt:
		sh.print("set", "set ", []string{"+o ", "-o "}[on], names[option], "\n")
	default:
		sh.print("shopt", "shopt ", []string{"-u ", "-s "}[on], names[option], "\n")
	}
}

// applyFlags takes one argument of set or bash, such as -euo, and the names that it needs from rest.
func (sh *shell) applyFlags(command, arg string, rest []string) (_ []string, ok bool) {
	on := arg[0] == '-'
	for _, letter := range []byte(arg[1:]) {
		var name string
		if i := strings.IndexByte(setLetters, letter); i >= 0 {
			name = letterOptions[i]
		} else if letter != 'o' {
			sh.errorf("%s%c%c: invalid option", command, arg[0], letter)
			return nil, false
		} else if len(rest) > 0 && rest[0] != "" && rest[0][0] != '-' && rest[0][0] != '+' {
			name, rest = rest[0], rest[1:]
		} else {
			for _, name := range sortedOptions(0, firstShopt) {
				option, _ := findOption(name, 0, firstShopt)
				sh.printOption(option, !on)
			}
			continue
		}
		option, ok := findOption(name, 0, firstShopt)
		if !ok {
			sh.errorf("%s%s: invalid option name", command, name)
			return nil, false
		}
		sh.setOption(option, on)
	}
	return rest, true
}

func builtinSet(sh *shell, args []string) int {
	if args = args[1:]; len(args) == 0 {
		return sh.listState()
	}
	replace := false
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		arg := args[0]
		if args = args[1:]; arg == "-" {
			sh.options[optXtrace], sh.options[optVerbose] = false, false
			break
		} else if replace = arg == "--"; replace {
			break
		}
		var ok bool
		if args, ok = sh.applyFlags("set: ", arg, args); !ok {
			return sh.specialFailure(2)
		}
	}
	if replace || len(args) > 0 {
		sh.setArgs(args)
	}
	return 0
}

// setArgs replaces the positional parameters.
func (sh *shell) setArgs(args []string) {
	cost := 0
	for _, arg := range args {
		cost += fieldCost + len(arg)
	}
	sh.m.Reserve(cost)
	sh.m.Release(sh.argsCost)
	sh.args, sh.argsCost = args, cost
}

func (sh *shell) listState() int {
	for _, name := range sh.variableNames("") {
		if v := sh.current(name, sh.vars.m[name]); v.attrs&attrsOfArray != 0 {
			sh.print("set", name, "=", sh.elementsText(v), "\n")
		} else {
			sh.print("set", name, "=", sh.quoted(quote.Set, v.value), "\n")
		}
	}
	for _, name := range sh.functions.names() {
		if !sh.options[optPosix] {
			sh.printFunction(sh.functions.m[name])
		}
	}
	return 0
}

func builtinShopt(sh *shell, args []string) (status int) {
	o, ok := sh.flagsOf(args, "opqsu")
	if !ok {
		return 2
	}
	if o.has('s') && o.has('u') {
		return sh.errorf("shopt: cannot set and unset shell options simultaneously")
	}
	from, to, kind, names := firstShopt, optionCount, "shell option", o.args
	if o.has('o') {
		from, to, kind = 0, firstShopt, "option"
	}
	if len(names) == 0 {
		names = sortedOptions(from, to)
	}
	for _, name := range names {
		switch option, ok := findOption(name, from, to); {
		case !ok:
			status = sh.errorf("shopt: %s: invalid %s name", name, kind)
		case len(o.args) > 0 && (o.has('s') || o.has('u')):
			sh.setOption(option, o.has('s'))
		case o.has('s') && !sh.options[option], o.has('u') && sh.options[option]:
		default:
			if !o.has('q') {
				sh.printOption(option, o.has('p'))
			}
			if len(o.args) > 0 && !sh.options[option] {
				status = 1
			}
		}
	}
	return status
}

func builtinShift(sh *shell, args []string) int {
	n, ok := sh.countArgument(args, 1)
	switch {
	case !ok:
		return sh.specialFailure(1)
	case n < 0:
		return sh.errorf("shift: %d: shift count out of range", n)
	case n > len(sh.args) && sh.options[optShiftVerbose]:
		return sh.errorf("%s: shift count out of range", strings.Join(args, ": "))
	case n > len(sh.args):
		return 1
	}
	sh.args = sh.args[n:]
	return 0
}
