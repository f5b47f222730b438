package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// The builtins that run commands, or tell what a name would run.

func builtinEval(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "")
	if !ok {
		return 2
	}
	text := strings.Join(o.args, " ")
	sh.hold(len(text))
	defer func(depth int) { sh.traceDepth = depth }(sh.traceDepth)
	sh.traceDepth++
	if !sh.runScript(script{text: text, line: sh.line, label: "eval"}) {
		return sh.specialFailure(2)
	}
	return sh.status
}

func builtinSource(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "")
	if !ok {
		return 2
	} else if len(o.args) == 0 {
		sh.errorf("%s: filename argument required", args[0])
		return sh.usage(args[0])
	}
	path := o.args[0]
	if !strings.Contains(path, "/") && sh.options[optSourcepath] {
		for _, found := range sh.filesInPath(path, vfs.Readable) {
			path = found
			break
		}
	}
	text, err := sh.readScript(path)
	if errors.Is(err, syscall.EISDIR) {
		return sh.errorf("%s: %s: is a directory", args[0], path)
	} else if err != nil {
		return sh.specialFailure(sh.errorf("%s: %v", path, err))
	}
	if given := o.args[1:]; len(given) > 0 {
		defer func(args []string) {
			if len(sh.args) == 0 || &sh.args[len(sh.args)-1] == &given[len(given)-1] || sh.functionScope > 0 { // else the file has set its own
				sh.args = args
			}
		}(sh.args)
		sh.args = given
	}
	defer func(depth int) { sh.traceDepth = depth }(sh.traceDepth)
	sh.traceDepth++
	sh.runFile(path, text)
	return sh.status
}

func (sh *shell) filesInPath(name string, want fs.FileMode) (paths []string) {
	for dir := range strings.SplitSeq(sh.searchPath(), ":") {
		if dir == "" {
			dir = "."
		}
		path := proc.JoinPath(dir, name)
		if sh.m.Work(10); sh.isFile(path, want) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (sh *shell) isFile(path string, want fs.FileMode) bool {
	info, err := sh.p.FS.Stat(path)
	return err == nil && !info.IsDir() && info.Mode()&want == want
}

func builtinExec(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "cla:")
	if !ok {
		return 2
	} else if len(o.args) == 0 {
		return 0
	}
	if !sh.options[optExecfail] || sh.subshells > 0 {
		sh.flow = exiting
	}
	path, err := sh.lookPath(o.args[0], sh.searchPath())
	if err == syscall.ENOENT {
		sh.p.ReportUnsupported(o.args[0])
		return 126 + sh.errorf("exec: %s: not found", o.args[0])
	}
	args = slices.Clone(o.args)
	if name, given := o.value('a'); given {
		args[0] = name
	}
	if o.has('l') {
		args[0] = "-" + args[0]
	}
	command, err := sh.p.FindAt(path, args)
	if failure := (*proc.ExecError)(nil); errors.As(err, &failure) {
		sh.errorf("%s: %v", path, failure.Err)
		return failure.Status()
	}
	sh.flow = exiting
	sh.deleteText(&sh.traps, "EXIT")
	return sh.runProgram(func(p *proc.Proc) error {
		if p.Env = p.Env[:len(p.Env)-1]; o.has('c') {
			p.Env = nil
		}
		return command(p)
	}, path, true)
}

func builtinBuiltin(sh *shell, args []string) int {
	if args = withoutDashes(args[1:]); len(args) == 0 {
		return 0
	}
	if sh.builtin(args[0]) == nil {
		return sh.errorf("builtin: %s: not a shell builtin", args[0])
	}
	sh.m.Call()
	defer sh.m.Return()
	return sh.dispatch(args, nil, false)
}

func builtinCommand(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "pVv")
	if !ok {
		return 2
	} else if len(o.args) == 0 {
		return 0
	}
	if o.has('p') {
		defer sh.leaveScope(sh.enterScope())
		sh.store("PATH", sh.local("PATH", sh.scope), "/bin:/usr/bin") // as getconf PATH has it
	}
	if !o.has('v') && !o.has('V') {
		sh.m.Call()
		defer sh.m.Return()
		defer func(posix bool) { sh.options[optPosix] = sh.options[optPosix] || posix }(sh.options[optPosix])
		sh.options[optPosix] = false // command takes away what is special about a builtin
		return sh.dispatch(o.args, nil, false)
	}
	status := 1
	for _, name := range o.args {
		switch found := sh.meanings(name, false); {
		case len(found) == 0 && o.has('V'):
			sh.errorf("command: %s: not found", name)
		case len(found) == 0:
		case o.has('V'):
			status = sh.explain(name, found[0])
		case found[0].kind == "alias":
			status = sh.printAlias(name, true)
		default:
			status = sh.print("command", found[0].text, "\n")
		}
	}
	return status
}

// A meaning is one thing that a command's name can stand for.
type meaning struct{ kind, text string }

func (sh *shell) meanings(name string, allFiles bool) (found []meaning) {
	add := func(kind string, is bool) {
		if is {
			found = append(found, meaning{kind, name})
		}
	}
	_, isAlias := sh.aliases.m[name]
	add("alias", isAlias && sh.options[optExpandAliases])
	add("keyword", slices.Contains(keywords[:], name))
	add("function", sh.functions.m[name] != nil)
	add("builtin", sh.builtin(name) != nil)
	entry, hashed := sh.hashed.m[name]
	switch {
	case strings.Contains(name, "/"):
		add("file", sh.isFile(name, vfs.Executable))
	case allFiles:
		for _, path := range sh.filesInPath(name, vfs.Executable) {
			found = append(found, meaning{"file", path})
		}
	case hashed:
		found = append(found, meaning{"file", entry.path})
	default:
		if path, _ := sh.p.LookPath(name, sh.searchPath()); path != "" && name != "" {
			found = append(found, meaning{"file", path})
		}
	}
	return found
}

func (sh *shell) explain(name string, m meaning) int {
	switch _, hashed := sh.hashed.m[name]; {
	case m.kind == "alias":
		m.text = "aliased to `" + sh.aliases.m[name] + "'"
	case m.kind == "function":
		sh.print("type", name, " is a function\n")
		return sh.printFunction(sh.functions.m[name])
	case m.kind == "builtin" && sh.options[optPosix] && isSpecialBuiltin(name):
		m.text = "a special shell builtin"
	case m.kind != "file":
		m.text = "a shell " + m.kind
	case hashed:
		m.text = "hashed (" + m.text + ")"
	}
	return sh.print("type", name, " is ", m.text, "\n")
}

func builtinType(sh *shell, args []string) (status int) {
	o, ok := sh.flagsOf(args, "afptP")
	if !ok {
		return 2
	}
	for _, name := range o.args {
		found := slices.DeleteFunc(sh.meanings(name, o.has('a')), func(m meaning) bool {
			return o.has('f') && m.kind == "function" || o.has('P') && m.kind != "file"
		})
		if len(found) == 0 {
			if status = 1; !strings.ContainsAny(o.on, "ptP") {
				sh.errorf("type: %s: not found", name)
			}
		} else if !o.has('a') {
			found = found[:1]
		}
		for _, m := range found {
			switch {
			case o.has('t'):
				sh.print("type", m.kind, "\n")
			case !o.has('p') && !o.has('P'):
				sh.explain(name, m)
			case m.kind == "file":
				sh.print("type", m.text, "\n")
			}
		}
	}
	return status
}

func builtinHash(sh *shell, args []string) (status int) {
	o, ok := sh.flagsOf(args, "dlp:rt")
	if !ok {
		return 2
	}
	if !sh.options[optHashall] {
		return sh.errorf("hash: hashing disabled")
	} else if o.has('r') {
		sh.hashed = table[hashEntry]{}
	} else if len(o.args) == 0 {
		return sh.listHashed(o.has('l'))
	}
	for _, name := range o.args {
		entry, known := sh.hashed.m[name]
		switch path, given := o.value('p'); {
		case given && len(sh.hashed.m) < 1024 && len(name)+len(path) < 1024:
			sh.hashed.edit(sh)[name] = hashEntry{path: path}
		case o.has('t') && known && len(o.args) > 1:
			sh.print("hash", name, "\t", entry.path, "\n")
		case o.has('t') && known:
			sh.print("hash", entry.path, "\n")
		case o.has('d') && known:
			delete(sh.hashed.edit(sh), name)
		case strings.Contains(name, "/"), !o.has('t') && (sh.builtin(name) != nil || sh.functions.m[name] != nil):
		default:
			if path, err := sh.p.LookPath(name, sh.searchPath()); err != nil || o.has('t') || o.has('d') {
				status = sh.errorf("hash: %s: not found", name)
			} else {
				sh.hashed.edit(sh)[name] = hashEntry{path: path}
			}
		}
	}
	return status
}

func (sh *shell) listHashed(asCommands bool) int {
	if len(sh.hashed.m) == 0 {
		return sh.print("hash", "hash: hash table empty\n")
	} else if !asCommands {
		sh.print("hash", "hits\tcommand\n")
	}
	for _, name := range sh.hashed.names() {
		if entry := sh.hashed.m[name]; asCommands {
			sh.print("hash", "builtin hash -p ", entry.path, " ", name, "\n")
		} else {
			sh.print("hash", fmt.Sprintf("%4d\t%s\n", entry.hits, entry.path))
		}
	}
	return 0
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
