package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

func (sh *shell) searchPath() string {
	if path, ok := sh.lookupValue("PATH"); ok {
		return path
	}
	return "."
}

type hashEntry struct {
	path string
	hits int
}

// lookPath finds a program, and remembers where as bash does.
func (sh *shell) lookPath(name, folders string) (string, error) {
	if entry, ok := sh.hashed.m[name]; ok && !sh.options[optCheckhash] {
		if sh.subshells == 0 {
			sh.hashed.edit(sh)[name] = hashEntry{entry.path, entry.hits + 1}
		}
		return entry.path, nil
	}
	path, err := sh.p.LookPath(name, folders)
	const maxHashed = 1024
	if err == nil && path != name && sh.subshells == 0 && sh.options[optHashall] && len(sh.hashed.m) < maxHashed {
		sh.hashed.edit(sh)[name] = hashEntry{path, 1}
	}
	return path, err
}

// findProgram returns the program for args, or reports why there is none and returns the status.
func (sh *shell) findProgram(args []string, folders string) (command proc.Command, path string, status int) {
	path, err := sh.lookPath(args[0], folders)
	if err == syscall.ENOENT {
		return nil, "", sh.notFound(args)
	}
	command, err = sh.p.FindAt(path, args)
	var failure *proc.ExecError
	if errors.As(err, &failure) {
		sh.errorf("%s: %v", path, failure.Err)
		return nil, "", failure.Status()
	}
	return command, path, 0
}

func (sh *shell) notFound(args []string) int {
	const handler = "command_not_found_handle"
	if f := sh.functions.m[handler]; f != nil {
		child := sh.p.Child()
		return child.Run(sh.subshell(child).asCommand(block{run: func(sub *shell) {
			delete(sub.functions.edit(sub), handler)
			sub.status = sub.call(f, append([]string{handler}, args...))
		}}))
	}
	name := args[0]
	if sh.p.ReportUnsupported(name); quote.HasUnprintable(name) {
		name = sh.quoted(quote.ANSIC, name)
	}
	sh.errorf("%s: command not found", name)
	if advice := proc.Advice(name); advice != "" {
		sh.printError("vsh: " + advice + "\n")
	}
	return 127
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
