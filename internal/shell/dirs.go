package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/proc"
)

const maxPath = 4096

// chdir changes the folder. Unless physical is set, .. undoes the name before it, link or not.
func (sh *shell) chdir(target string, physical bool) error {
	logical := target
	if !path.IsAbs(target) {
		logical = proc.JoinPath(sh.dir, target)
	}
	if before, _, climbs := strings.Cut(logical, "/.."); climbs && !physical {
		if _, err := sh.p.FS.Stat(before + "/"); err != nil && before != sh.dir {
			return err
		}
	}
	if physical || sh.p.FS.Chdir(path.Clean(logical)) != nil {
		if err := sh.p.FS.Chdir(target); err != nil && path.Clean(target) != "." { // bash can stay in a folder that has gone
			return err
		}
		logical = sh.p.FS.Dir()
	}
	sh.set("OLDPWD", sh.get("PWD"))
	if sh.dir = path.Clean(logical); strings.HasPrefix(logical, "//") && !strings.HasPrefix(logical, "///") {
		sh.dir = "/" + sh.dir
	}
	sh.set("PWD", sh.dir)
	return nil
}

func (sh *shell) physical(o *flags) bool {
	if i := strings.LastIndexAny(o.on, "LP"); i >= 0 {
		return o.on[i] == 'P'
	}
	return sh.options[optPhysical]
}

func builtinCd(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "LPe@")
	if !ok {
		return 2
	} else if len(o.args) > 1 {
		return sh.errorf("cd: too many arguments")
	}
	target, announce := strings.Join(o.args, ""), false
	if name := "HOME"; len(o.args) == 0 || target == "-" {
		if announce = target == "-"; announce {
			name = "OLDPWD"
		}
		if target, ok = sh.lookupValue(name); !ok {
			return sh.errorf("cd: %s not set", name)
		}
	} else if first, _, _ := strings.Cut(target, "/"); first != "" && first != "." && first != ".." && sh.get("CDPATH") != "" {
		for dir := range strings.SplitSeq(sh.get("CDPATH"), ":") {
			sh.m.Scan(640 + len(target))
			if info, err := sh.p.FS.Stat(proc.JoinPath(dir, target)); err == nil && info.IsDir() {
				target, announce = proc.JoinPath(dir, target), dir != ""
				break
			}
		}
	}
	if sh.options[optCdableVars] && isName(target) && sh.get(target) != "" && !sh.tester().Unary('d', target) {
		target, announce = sh.get(target), true
	}
	if err := sh.chdir(target, sh.physical(&o)); err != nil {
		return sh.errorf("cd: %s: %v", target, err)
	} else if announce {
		return sh.print("cd", sh.dir, "\n")
	}
	return 0
}

func builtinPwd(sh *shell, args []string) int {
	o, ok := sh.flagsOf(args, "LP")
	if !ok {
		return 2
	} else if !sh.physical(&o) {
		return sh.print("pwd", sh.dir, "\n")
	} else if _, err := sh.p.FS.Stat("."); errors.Is(err, fs.ErrNotExist) {
		sh.printError("pwd: error retrieving current directory: getcwd: cannot access parent directories: No such file or directory\n")
		return 1
	}
	return sh.print("pwd", sh.p.FS.Dir(), "\n")
}

// directories returns the stack of pushd, with the working folder on top.
func (sh *shell) directories() []string {
	sh.m.Work(len(sh.dirStack))
	return append([]string{sh.dir}, sh.dirStack...)
}

// stackIndex reads +N or -N. The index is negative if it is out of range.
func (sh *shell) stackIndex(arg string) (index int, ok bool) {
	if len(arg) < 2 || arg[0] != '+' && arg[0] != '-' || !isNumber(arg[1:]) {
		return 0, false
	}
	index, fits := parseInt(arg[1:])
	if !fits || index > len(sh.dirStack) {
		return -1, true
	} else if arg[0] == '-' {
		index = len(sh.dirStack) - index
	}
	return index, true
}

func (sh *shell) abbreviate(dir string) string {
	if home := sh.get("HOME"); len(home) > 1 && (dir == home || strings.HasPrefix(dir, home+"/")) {
		return "~" + dir[len(home):]
	}
	return dir
}

// stackArguments reads the command line of dirs, pushd or popd.
func (sh *shell) stackArguments(args []string, letters string) (on string, index int, operands []string, status int) {
	index = -1
	for i, arg := range args[1:] {
		n, isIndex := sh.stackIndex(arg)
		switch {
		case arg == "--":
			return on, index, append(operands, args[i+2:]...), 0
		case isIndex && n < 0 && len(sh.dirStack) == 0:
			return "", 0, nil, sh.errorf("%s: directory stack empty", args[0])
		case isIndex && n < 0:
			return "", 0, nil, sh.errorf("%s: %s: directory stack index out of range", args[0], arg)
		case isIndex:
			index = n
		case len(arg) == 2 && arg[0] == '-' && strings.Contains(letters, arg[1:]):
			on += arg[1:]
		case args[0] == "pushd" && (len(arg) < 2 || arg[0] != '-' && arg[0] != '+'):
			operands = append(operands, arg)
		default:
			sh.errorf("%s: %s: invalid argument", args[0], arg)
			return "", 0, nil, sh.usage(args[0])
		}
	}
	return on, index, operands, 0
}

func builtinDirs(sh *shell, args []string) int {
	on, index, _, status := sh.stackArguments(args, "clpv")
	if status != 0 {
		return status
	} else if strings.Contains(on, "c") {
		sh.dirStack = nil
		return 0
	}
	var shown []string
	for i, dir := range sh.directories() {
		if !strings.Contains(on, "l") {
			dir = sh.abbreviate(dir)
		}
		if strings.Contains(on, "v") {
			dir = fmt.Sprintf("%2d  %s", i, dir)
		}
		if sh.hold(len(dir)); index < 0 || i == index {
			shown = append(shown, dir)
		}
	}
	if strings.ContainsAny(on, "pv") {
		return sh.print("dirs", strings.Join(shown, "\n"), "\n")
	}
	return sh.print("dirs", strings.Join(shown, " "), "\n")
}

// setStack makes stack the directories, going to its top unless stay is set.
func (sh *shell) setStack(command string, stack []string, stay bool) int {
	const maxDepth = 4096
	size := 0
	for _, dir := range stack {
		size += len(dir)
	}
	if len(stack) > maxDepth || size > 1<<20 {
		return sh.errorf("%s: directory stack is full", command)
	}
	if !stay {
		if err := sh.chdir(stack[0], false); err != nil {
			return sh.errorf("%s: %s: %v", command, stack[0], err)
		}
	}
	sh.dirStack = stack[1:]
	return builtinDirs(sh, []string{"dirs"})
}

func builtinPushd(sh *shell, args []string) int {
	on, index, operands, status := sh.stackArguments(args, "n")
	stack := sh.directories()
	switch {
	case status != 0:
		return status
	case len(operands) > 1:
		return sh.errorf("pushd: too many arguments")
	case len(operands) == 1 && operands[0] == "-":
		stack = slices.Insert(stack, 0, sh.get("OLDPWD"))
		sh.print("pushd", stack[0], "\n")
	case len(operands) == 1:
		stack = slices.Insert(stack, min(len(on), 1), operands[0][:min(len(operands[0]), maxPath)])
	case index >= 0:
		stack = slices.Concat(stack[index:], stack[:index])
	case len(stack) < 2:
		return sh.errorf("pushd: no other directory")
	default:
		stack[0], stack[1] = stack[1], stack[0]
	}
	return sh.setStack("pushd", stack, on != "")
}

func builtinPopd(sh *shell, args []string) int {
	on, index, _, status := sh.stackArguments(args, "n")
	if status != 0 {
		return status
	} else if len(sh.dirStack) == 0 {
		return sh.errorf("popd: directory stack empty")
	}
	index = max(index, min(len(on), 1))
	return sh.setStack("popd", slices.Delete(sh.directories(), index, index+1), index > 0)
}
