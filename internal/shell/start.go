package shell

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/vsh/vsh/proc"
)

// newShell returns a shell that has taken in p's environment.
func newShell(p *proc.Proc) *shell {
	sh := &shell{p: p, m: p.Meter, pid: p.PID()}
	sh.disown()
	_, sh.options = optionNames()
	sh.vars.m, sh.name, sh.dir, sh.started, sh.parentPID = baseVariables(), "bash", p.FS.Dir(), p.Now(), p.ParentPID()
	sh.lastArg = sh.name
	for _, entry := range p.Env {
		name, value, _ := strings.Cut(entry, "=")
		sh.importVariable(name, value)
	}
	if pwd := sh.get("PWD"); pwd != sh.dir && path.IsAbs(pwd) {
		if real, err := p.FS.Realpath(pwd); err == nil && real == sh.dir {
			sh.dir = pwd
		}
	}
	level, _ := parseInt(sh.get("SHLVL"))
	sh.importVariable("SHLVL", strconv.Itoa(level+1))
	sh.importVariable("PWD", sh.dir)
	return sh
}

func (sh *shell) importVariable(name, value string) {
	if function, ok := strings.CutPrefix(name, functionPrefix); ok && strings.HasPrefix(value, "() ") {
		sh.importFunction(strings.TrimSuffix(function, "%%"), value, attrExport)
		return
	}
	switch old := sh.vars.m[name]; {
	case name == "SHELLOPTS" || name == "BASHOPTS":
		for option := range strings.SplitSeq(value, ":") {
			if option, ok := findOption(option, 0, optionCount); ok {
				sh.options[option] = true
			}
		}
	case name == "IFS" || name == "OPTIND" || len(name) > maxNameLength || old != nil && old.attrs&(attrDynamic|attrReadonly|attrsOfArray) != 0:
	default:
		v := sh.writable(name)
		v.attrs |= attrExport
		sh.store(name, v, value)
	}
}

// importFunction defines a function from its printed text, and runs nothing else that the text may hold.
func (sh *shell) importFunction(name, definition string, attrs attributes) bool {
	l := lexer{scanner: scanner{sh.m}, src: "function " + name + " " + definition, line: 1, extglob: true}
	defer func() { sh.m.Release(l.charged) }()
	var define code
	err := catchSyntax(func() {
		if l.command() && strings.TrimSpace(l.src[l.pos:]) == "" {
			define = l.compileFunction()
		}
	})
	if err != nil || define == nil {
		return false
	}
	if define(sh); sh.functions.m[name] != nil {
		sh.functions.m[name].attrs = attrs
	}
	return true
}

// Bash is the bash and sh commands.
func Bash(p *proc.Proc) error {
	sh := newShell(p)
	sh.name, sh.lastArg, sh.options[optLoginShell] = p.Args[0], cmp.Or(p.Getenv("_"), p.Args[0]), strings.HasPrefix(p.Args[0], "-")
	if strings.TrimPrefix(p.Name(), "-") == "sh" {
		sh.setOption(optPosix, true)
	}
	for sig := 1; sig <= proc.MaxSignal; sig++ {
		if p.Ignores(sig) {
			sh.deaf |= 1 << (sig - 1)
			sh.setText(&sh.traps, proc.SignalName(sig), "")
		}
	}
	files := startupFiles{rc: "~/.bashrc"}
	args, err := sh.startOptions(p.Args[1:], &files)
	if err != nil {
		return err
	}
	s := script{isMain: true, last: true}
	switch {
	case sh.flags == "c":
		if len(args) == 0 {
			p.Notef("-c: option requires an argument")
			return proc.Exit(2)
		}
		if s.text, s.label, args = args[0], "-c", args[1:]; len(args) > 0 {
			sh.name, args = args[0], args[1:]
		}
	case sh.flags == "s" || len(args) == 0:
		sh.flags, s.more = "s", sh.lineReader()
	default:
		if s.text, err = sh.openMain(args[0]); err != nil {
			return err
		}
		args = args[1:]
	}
	sh.args, sh.scriptText = args, s.text
	switch login := sh.options[optLoginShell]; {
	case login && !files.noProfile:
		sh.runStartupFile("~/.bash_profile", "~/.bash_login", "~/.profile")
	case !login && sh.interactive && files.rc != "":
		sh.runStartupFile(files.rc)
	}
	if startup := sh.get("BASH_ENV"); startup != "" && !sh.interactive && !sh.options[optPosix] {
		sh.protect(func() { sh.runStartupFile(sh.expandString(sh.compiler().deferredWord(startup, heredoc))) })
	}
	sh.runScript(s)
	sh.settleJobs()
	return sh.finish()
}

func (sh *shell) openMain(file string) (string, error) {
	text, err := sh.readScript(file)
	if found, lookErr := sh.p.LookPath(file, sh.searchPath()); err != nil && lookErr == nil {
		text, err = sh.readScript(found)
	}
	if firstLine, _, _ := strings.Cut(text, "\n"); err == nil && (strings.Contains(firstLine, "\x00") || strings.HasPrefix(text, "\x7fELF") || strings.HasPrefix(text, "#!vsh-command ")) {
		err = errors.New("cannot execute binary file")
	}
	if err != nil {
		sh.p.Notef("%s: %v", file, err)
		return "", proc.Exit(127 - statusOf(errors.Is(err, fs.ErrNotExist)))
	}
	sh.name, sh.source, sh.frame = file, file, &frame{name: "main", source: file, isMain: true}
	return text, nil
}

type startupFiles struct {
	rc        string // "" for none
	noProfile bool
}

// startOptions applies bash's own options, and returns the operands.
func (sh *shell) startOptions(args []string, files *startupFiles) ([]string, error) {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		arg, ok := args[0], true
		switch args = args[1:]; arg {
		case "-", "--":
			return args, nil
		case "--noediting":
		case "--norc":
			files.rc = ""
		case "--noprofile":
			files.noProfile = true
		case "--login":
			sh.options[optLoginShell] = true
		case "--rcfile", "--init-file":
			if ok = len(args) > 0; !ok {
				sh.p.Notef("%s: option requires an argument", arg[2:])
				break
			} else if files.rc != "" {
				files.rc = args[0]
			}
			args = args[1:]
		case "-r", "--restricted", "-D", "--dump-strings", "--dump-po-strings", "--debugger", "--pretty-print":
			sh.p.FailStatus = 2
			sh.p.Unsupported(arg)
		case "--posix":
			sh.setOption(optPosix, true)
		case "--verbose":
			sh.setOption(optVerbose, true)
		case "--version":
			return nil, proc.Exit(sh.print("bash", "GNU bash, version ", bashVersion, " (x86_64-pc-linux-gnu), as vsh ", proc.Version, " provides it\n"))
		case "--help":
			return nil, proc.Exit(sh.print("bash", "Usage: bash [OPTION]... [-c SCRIPT [NAME] | -s | FILE] [ARG]...\nRun a script. The options are those of set, and -O for those of shopt.\n"))
		case "-O", "+O":
			if len(args) == 0 {
				builtinShopt(sh, []string{"shopt", map[string]string{"-O": "--", "+O": "-p"}[arg]})
				break
			}
			ok, args = builtinShopt(sh, []string{"shopt", map[string]string{"-O": "-s", "+O": "-u"}[arg], args[0]}) == 0, args[1:]
		default:
			if strings.HasPrefix(arg, "--") {
				sh.p.Notef("%s: invalid option", arg)
				return nil, proc.Exit(2)
			}
			if strings.Contains(arg, "c") {
				sh.flags = "c"
			} else if strings.Contains(arg, "s") && sh.flags == "" {
				sh.flags = "s"
			}
			if sh.options[optLoginShell] = sh.options[optLoginShell] || strings.Contains(arg, "l"); arg[0] == '-' && strings.Contains(arg, "i") {
				sh.becomeInteractive()
			}
			args, ok = sh.applyFlags("", strings.NewReplacer("c", "", "s", "", "l", "", "i", "").Replace(arg), args)
		}
		if !ok {
			return nil, proc.Exit(2)
		}
	}
	return args, nil
}
