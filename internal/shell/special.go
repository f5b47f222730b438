package shell

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/vsh/vsh/proc"
)

const bashVersion = "5.2.15(1)-release"

// baseVariables are what every shell starts with. No shell owns them, so each copies before it writes.
var baseVariables = sync.OnceValue(func() map[string]*variable {
	vars := map[string]*variable{}
	for name, value := range map[string]string{
		"BASH": "/usr/bin/bash", "BASH_VERSION": bashVersion, "VSH_VERSION": proc.Version, "HOSTNAME": "vsh", "HOSTTYPE": "x86_64",
		"MACHTYPE": "x86_64-pc-linux-gnu", "OSTYPE": "linux-gnu", "IFS": " \t\n", "PS4": "+ ", "OPTERR": "1", "OPTIND": "1",
		"SHELL": "/bin/bash", "TERM": "dumb", "PATH": proc.DefaultPath, "UID": "1000", "EUID": "1000",
		"COMP_WORDBREAKS": " \t\n\"'@><=;|&(:",
	} {
		vars[name] = &variable{value: value}
	}
	vars["OPTIND"].attrs, vars["UID"].attrs, vars["EUID"].attrs = attrInteger, attrInteger|attrReadonly, attrInteger|attrReadonly
	vars["BASH_VERSINFO"] = listVariable([]string{"5", "2", "15", "1", "release", "x86_64-pc-linux-gnu"})
	vars["BASH_VERSINFO"].attrs |= attrReadonly
	vars["GROUPS"] = listVariable([]string{"1000"})
	vars["OLDPWD"] = &variable{attrs: attrExport | attrUnset}
	for name := range strings.FieldsSeq(`_ RANDOM SRANDOM SECONDS EPOCHSECONDS EPOCHREALTIME LINENO BASHPID BASH_SUBSHELL PIPESTATUS HISTCMD
		FUNCNAME BASH_SOURCE BASH_LINENO BASH_ARGC BASH_ARGV BASH_COMMAND BASH_ARGV0 DIRSTACK BASH_ALIASES BASH_CMDS SHELLOPTS BASHOPTS PPID BASH_EXECUTION_STRING`) {
		vars[name] = &variable{attrs: attrDynamic}
	}
	for _, name := range []string{"SHELLOPTS", "BASHOPTS", "PPID"} {
		vars[name].attrs |= attrReadonly
	}
	for _, name := range []string{"BASH_ALIASES", "BASH_CMDS"} {
		vars[name].attrs, vars[name].dict = attrDynamic|attrAssoc, newDict()
	}
	return vars
})

// idleDeclarations are how declare lists the variables that bash computes only when they are read.
var idleDeclarations = sync.OnceValue(func() map[string]string {
	declarations := map[string]string{"FUNCNAME": "-a FUNCNAME", "PIPESTATUS": "-a", "PPID": "-ir"}
	for name := range strings.FieldsSeq("BASH_ARGC BASH_ARGV BASH_LINENO BASH_SOURCE DIRSTACK GROUPS") {
		declarations[name] = "-a " + name + "=()"
	}
	for name := range strings.FieldsSeq("BASHPID HISTCMD RANDOM SRANDOM") {
		declarations[name] = "-i " + name
	}
	return declarations
})

func listVariable(values []string) *variable {
	return &variable{attrs: attrIndexed, list: &list{values: values}}
}

func numberVariable(n int) *variable { return &variable{attrs: attrInteger, value: strconv.Itoa(n)} }

// dynamic computes the value of one of the shell's own variables.
func (sh *shell) dynamic(name string) *variable {
	switch name {
	case "_":
		return &variable{value: sh.lastArg}
	case "RANDOM":
		return numberVariable(sh.nextRandom())
	case "SRANDOM":
		return &variable{attrs: attrInteger, value: strconv.FormatUint(uint64(sh.entropy()), 10)}
	case "SECONDS":
		return numberVariable(int(sh.p.Now().Sub(sh.started) / time.Second))
	case "EPOCHSECONDS":
		return &variable{value: strconv.FormatInt(sh.p.Now().Unix(), 10)}
	case "EPOCHREALTIME":
		now := sh.p.Now()
		return &variable{value: fmt.Sprintf("%d.%06d", now.Unix(), now.Nanosecond()/1000)}
	case "LINENO":
		return &variable{value: strconv.Itoa(sh.line)}
	case "HISTCMD":
		return numberVariable(strings.Count(sh.history.m[historyKey], "\x00"))
	case "BASHPID":
		return numberVariable(sh.p.PID())
	case "PPID":
		return &variable{attrs: attrInteger | attrReadonly, value: strconv.Itoa(sh.parentPID)}
	case "BASH_SUBSHELL":
		return &variable{value: strconv.Itoa(sh.subshells + sh.subshellOffset)}
	case "BASH_EXECUTION_STRING":
		if sh.flags != "c" {
			return nil
		}
		return &variable{value: sh.scriptText}
	case "BASH_ARGV0":
		return &variable{value: sh.name}
	case "BASH_COMMAND":
		if sh.command == nil {
			return &variable{}
		}
		if sh.command.describe != nil {
			return &variable{value: sh.command.describe(sh)}
		}
		return &variable{value: sh.command.text}
	case "SHELLOPTS":
		return &variable{attrs: attrReadonly, value: sh.enabledOptions(0, firstShopt)}
	case "BASHOPTS":
		return &variable{attrs: attrReadonly, value: sh.enabledOptions(firstShopt, optionCount)}
	case "DIRSTACK":
		return listVariable(sh.directories())
	case "PIPESTATUS":
		statuses := []string{strconv.Itoa(sh.lastStatus)}
		for i, status := range sh.pipeStatus {
			statuses = append(statuses[:i], strconv.Itoa(status))
		}
		return listVariable(statuses)
	case "BASH_ARGC", "BASH_ARGV":
		return sh.argumentStack(name == "BASH_ARGC")
	case "BASH_ALIASES", "BASH_CMDS":
		return sh.tableVariable(name)
	}
	return sh.callStack(name)
}

func (sh *shell) tableVariable(name string) *variable {
	v := &variable{attrs: attrAssoc, dict: newDict()}
	if name == "BASH_CMDS" {
		for _, key := range sh.hashed.names() {
			v.dict.set(key, sh.hashed.m[key].path)
		}
		return v
	}
	for _, key := range sh.aliases.names() {
		v.dict.set(key, sh.aliases.m[key])
	}
	return v
}

func (sh *shell) callStack(name string) *variable {
	if name == "FUNCNAME" && sh.functionScope == 0 {
		return nil
	}
	var values []string
	for _, f := range sh.frames() {
		switch name {
		case "FUNCNAME":
			values = append(values, f.name)
		case "BASH_SOURCE":
			values = append(values, f.source)
		default:
			values = append(values, strconv.Itoa(f.line))
		}
	}
	return listVariable(values)
}

// argumentStack lists the arguments of the calls that are under way, the last first, or how many each has.
func (sh *shell) argumentStack(counts bool) *variable {
	var values []string
	add := func(args []string) {
		if sh.hold(fieldCost * len(args)); counts {
			values = append(values, strconv.Itoa(len(args)))
			return
		}
		for _, arg := range slices.Backward(args) {
			values = append(values, arg)
		}
	}
	for _, f := range sh.frames() {
		if f.args != nil {
			add(f.args)
		} else if f.name == "source" {
			add([]string{f.source})
		}
	}
	if sh.functionScope == 0 {
		add(sh.args)
	} else if sh.options[optExtdebug] {
		add(sh.outerArgs)
	}
	return listVariable(values)
}

// setDynamic takes an assignment to one of the shell's own variables. Most ignore it.
func (sh *shell) setDynamic(name, value string) {
	n, _ := parseInt(value)
	switch name {
	case "RANDOM":
		sh.random, sh.seeded, sh.lastRandom = uint32(n), true, 0
	case "SECONDS":
		sh.started = sh.p.Now().Add(-time.Duration(n) * time.Second)
	case "BASH_ARGV0":
		sh.name = value
	case "BASH_SUBSHELL":
		sh.subshellOffset = n - sh.subshells
	}
}

func (sh *shell) setDynamicElement(name string, at slot, value string) {
	switch {
	case name == "BASH_ALIASES":
		sh.setText(&sh.aliases, at.key, value)
	case name == "BASH_CMDS":
		builtinHash(sh, []string{"hash", "-p", value, "--", at.key})
	case name == "DIRSTACK" && at.index > 0 && at.index <= int64(len(sh.dirStack)):
		sh.dirStack = slices.Clone(sh.dirStack)
		sh.dirStack[at.index-1] = value[:min(len(value), maxPath)]
	}
}

func (sh *shell) entropy() uint32 {
	var b [4]byte
	sh.p.Random(b[:])
	return binary.LittleEndian.Uint32(b[:])
}

// nextRandom is the minimal standard generator, folded to 15 bits as in bash, so that a
// seeded script gives bash's numbers.
func (sh *shell) nextRandom() int {
	if !sh.seeded {
		sh.random, sh.seeded = sh.entropy()>>1, true
	}
	for {
		if sh.random == 0 {
			sh.random = 123459876
		}
		sh.random = uint32(uint64(sh.random) * 16807 % 0x7fffffff)
		if n := int(sh.random>>16^sh.random) & 0x7fff; n != sh.lastRandom {
			sh.lastRandom = n
			return n
		}
	}
}
