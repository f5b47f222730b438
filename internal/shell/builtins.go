package shell

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A builtin runs inside the shell, and returns its status.
type builtin func(sh *shell, args []string) int

type builtinEntry struct {
	run      builtin
	synopsis string
}

var (
	builtinTable map[string]builtinEntry
	builtinOnce  sync.Once
)

func builtins() map[string]builtinEntry {
	builtinOnce.Do(func() { builtinTable = listBuiltins() })
	return builtinTable
}

func listBuiltins() map[string]builtinEntry {
	succeed := func(*shell, []string) int { return 0 }
	declares := func(name string) string {
		return "[-aAfFgiIlnrtux] [name[=value] ...] or " + name + " -p [-aAfFilnrtux] [name ...]"
	}
	const mapfileSynopsis = "[-d delim] [-n count] [-O origin] [-s count] [-t] [-u fd] [-C callback] [-c quantum] [array]"
	return map[string]builtinEntry{
		".":         {builtinSource, "filename [arguments]"},
		":":         {succeed, ""},
		"[":         {builtinTest, "arg... ]"},
		"alias":     {builtinAlias, "[-p] [name[=value] ... ]"},
		"bg":        {builtinForeground, "[job_spec ...]"},
		"bind":      {builtinBind, "[-lpsvPSVX] [-m keymap] [-f filename] [-q name] [-u name] [-r keyseq] [-x keyseq:shell-command] [keyseq:readline-function or readline-command]"},
		"fc":        {builtinFc, "-l [-nr] [first] [last]"},
		"logout":    {builtinLogout, "[n]"},
		"suspend":   {builtinSuspend, "[-f]"},
		"break":     {loopControl(breaking), "[n]"},
		"builtin":   {builtinBuiltin, "[shell-builtin [arg ...]]"},
		"caller":    {builtinCaller, "[expr]"},
		"cd":        {builtinCd, "[-L|[-P [-e]] [-@]] [dir]"},
		"command":   {builtinCommand, "[-pVv] command [arg ...]"},
		"compgen":   {builtinCompgen, "[-abcdefkv] [-A action] [-G globpat] [-W wordlist] [-F function] [-X filterpat] [-P prefix] [-S suffix] [word]"},
		"complete":  {builtinComplete, "[-pr] [-DEI] [option ...] [name ...]"},
		"compopt":   {builtinCompopt, "[-o|+o option] [-DEI] [name ...]"},
		"continue":  {loopControl(continuing), "[n]"},
		"declare":   {builtinDeclare, declares("declare")},
		"dirs":      {builtinDirs, "[-clpv] [+N] [-N]"},
		"disown":    {builtinDisown, "[-h] [-ar] [jobspec ... | pid ...]"},
		"echo":      {builtinEcho, "[-neE] [arg ...]"},
		"enable":    {builtinEnable, "[-a] [-nps] [name ...]"},
		"eval":      {builtinEval, "[arg ...]"},
		"exec":      {builtinExec, "[-cl] [-a name] [command [argument ...]] [redirection ...]"},
		"exit":      {builtinExit, "[n]"},
		"export":    {builtinDeclare, "[-fn] [name[=value] ...] or export -p"},
		"false":     {func(*shell, []string) int { return 1 }, ""},
		"fg":        {builtinForeground, "[job_spec]"},
		"getopts":   {builtinGetopts, "optstring name [arg ...]"},
		"hash":      {builtinHash, "[-lr] [-p pathname] [-dt] [name ...]"},
		"help":      {builtinHelp, "[-dms] [pattern ...]"},
		"history":   {builtinHistory, "[-c] [-d offset] [n] or history -rw [filename] or history -s arg [arg...]"},
		"jobs":      {builtinJobs, "[-lnprs] [jobspec ...]"},
		"kill":      {builtinKill, "[-s sigspec | -n signum | -sigspec] pid | jobspec ... or kill -l [sigspec]"},
		"let":       {builtinLet, "arg [arg ...]"},
		"local":     {builtinDeclare, "[option] name[=value] ..."},
		"mapfile":   {builtinMapfile, mapfileSynopsis},
		"popd":      {builtinPopd, "[-n] [+N | -N]"},
		"printf":    {builtinPrintf, "[-v var] format [arguments]"},
		"pushd":     {builtinPushd, "[-n] [+N | -N | dir]"},
		"pwd":       {builtinPwd, "[-LP]"},
		"read":      {builtinRead, "[-ers] [-a array] [-d delim] [-i text] [-n nchars] [-N nchars] [-p prompt] [-t timeout] [-u fd] [name ...]"},
		"readarray": {builtinMapfile, mapfileSynopsis},
		"readonly":  {builtinDeclare, "[-aAf] [name[=value] ...] or readonly -p"},
		"return":    {builtinReturn, "[n]"},
		"set":       {builtinSet, "[-abefhkmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]"},
		"shift":     {builtinShift, "[n]"},
		"shopt":     {builtinShopt, "[-pqsu] [-o] [optname ...]"},
		"source":    {builtinSource, "filename [arguments]"},
		"test":      {builtinTest, "[expr]"},
		"times":     {builtinTimes, ""},
		"trap":      {builtinTrap, "[-lp] [[arg] signal_spec ...]"},
		"true":      {succeed, ""},
		"type":      {builtinType, "[-afptP] name [name ...]"},
		"typeset":   {builtinDeclare, declares("typeset")},
		"ulimit":    {builtinUlimit, "[-SHacdflmnstuv] [limit]"},
		"umask":     {builtinUmask, "[-p] [-S] [mode]"},
		"unalias":   {builtinUnalias, "[-a] name [name ...]"},
		"unset":     {builtinUnset, "[-f] [-v] [-n] [name ...]"},
		"wait":      {builtinWait, "[-fn] [-p var] [id ...]"},
	}
}

func builtinNames() []string { return slices.Sorted(maps.Keys(builtins())) }

func (sh *shell) builtin(name string) builtin {
	if sh.disabled.m[name] {
		return nil
	}
	return builtins()[name].run
}

func (sh *shell) usage(name string) int {
	sh.printError(name + ": usage: " + name + " " + builtins()[name].synopsis + "\n")
	return 2
}

// print writes a builtin's output, and returns its status.
func (sh *shell) print(name string, texts ...string) int {
	out := sh.output[:0]
	for _, text := range texts {
		out = sh.appendHeld(out, text)
	}
	return sh.write(name, out)
}

func (sh *shell) appendHeld(out []byte, text string) []byte {
	if len(text) > cap(out)-len(out) {
		sh.m.Fit(budget.Times(len(out)+len(text), 2))
	}
	return append(out, text...)
}

func (sh *shell) write(name string, out []byte) int {
	if cap(out) <= 1<<10 {
		sh.output = out
	}
	stdout := sh.p.Descriptor(1)
	if _, err := stdout.Write(out); err != nil && len(out) > 0 {
		return sh.errorf("%s: write error: %v", name, err)
	}
	return 0
}

// flags is a builtin's parsed command line. Builtins have only short options, before their operands.
type flags struct {
	on, off string // the letters that came after - and after +
	values  []binding
	args    []string
}

func (f *flags) has(letter byte) bool { return strings.IndexByte(f.on, letter) >= 0 }

func (f *flags) value(letter byte) (string, bool) {
	for _, v := range slices.Backward(f.values) {
		if v.name[0] == letter {
			return v.value, true
		}
	}
	return "", false
}

// flagsOf parses options as getopts would by spec. A leading + in spec allows +x as well.
func (sh *shell) flagsOf(args []string, spec string) (f flags, ok bool) {
	name, rest := args[0], args[1:]
	for len(rest) > 0 && len(rest[0]) > 1 && (rest[0][0] == '-' || rest[0][0] == '+' && strings.HasPrefix(spec, "+")) {
		arg := rest[0]
		if rest = rest[1:]; arg == "--" {
			break
		} else if arg == "--help" {
			builtinHelp(sh, []string{"help", name})
			return f, false
		}
		for i := 1; i < len(arg); i++ {
			letter, at := arg[i:i+1], strings.IndexByte(spec, arg[i])
			if at < 0 || !isNameByte(arg[i]) && letter != "@" {
				sh.errorf("%s: %c%s: invalid option", name, arg[0], letter)
				return f, sh.usage(name) == 0
			}
			if arg[0] == '+' {
				f.off += letter
			} else {
				f.on += letter
			}
			if byteAt(spec, at+1) != ':' {
				continue
			}
			value := arg[i+1:]
			if value == "" && len(rest) == 0 {
				sh.errorf("%s: -%s: option requires an argument", name, letter)
				return f, sh.usage(name) == 0
			} else if value == "" {
				value, rest = rest[0], rest[1:]
			}
			f.values = append(f.values, binding{letter, value})
			break
		}
	}
	f.args = rest
	return f, true
}

func withoutDashes(args []string) []string {
	if len(args) > 0 && args[0] == "--" {
		return args[1:]
	}
	return args
}

func builtinEnable(sh *shell, args []string) (status int) {
	o, ok := sh.flagsOf(args, "adf:nps")
	if !ok {
		return 2
	} else if o.has('d') || o.has('f') {
		sh.p.ReportUnsupported("enable -f")
		return sh.errorf("enable: loadable builtins are not supported in vsh")
	}
	for _, name := range o.args {
		if builtins()[name].run == nil {
			status = sh.errorf("enable: %s: not a shell builtin", name)
		} else {
			sh.disabled.edit(sh)[name] = o.has('n')
		}
	}
	for _, name := range builtinNames() {
		if off := sh.disabled.m[name]; len(o.args) == 0 && (o.has('a') || off == o.has('n')) && (!o.has('s') || isSpecialBuiltin(name)) {
			sh.print("enable", fmt.Sprintf("enable %s%s\n", "-n "[:3*statusOf(!off)], name))
		}
	}
	return status
}
