package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

// A bitset says which kinds of trap are running.
type bitset uint8

const (
	trapDebug bitset = 1 << iota
	trapErr
	trapReturn
	trapSignal
	trapExit
)

// A runningTrap is the innermost trap, and the status from before it, which a bare exit or return in it keeps.
type runningTrap struct {
	kind   bitset
	status int
}

func (t bitset) name() string {
	return [...]string{trapDebug: "DEBUG", trapErr: "ERR", trapReturn: "RETURN"}[t]
}

var specialTraps = [...]bitset{trapDebug, trapErr, trapReturn}

// inherited reports whether functions and subshells keep a special trap.
func (sh *shell) inherited(t bitset) bool {
	if t == trapErr {
		return sh.options[optErrtrace]
	}
	return sh.options[optFunctrace]
}

func (sh *shell) hasTraps() bool { return len(sh.traps.m) > 0 && !sh.trapsInherited }

// runSpecialTrap returns the action's own status.
func (sh *shell) runSpecialTrap(t bitset) int {
	if action := sh.traps.m[t.name()]; action != "" && sh.inTrap&t == 0 && (!sh.trapsInherited || sh.inherited(t)) {
		return sh.runTrap(action, t, sh.line)
	}
	return 0
}

// runTrap runs an action, which changes the status only if it leaves the shell or a function.
func (sh *shell) runTrap(action string, kind bitset, line int) (own int) {
	status, pipeStatus, lastStatus, lastArg, noErrexit := sh.status, sh.pipeStatus, sh.lastStatus, sh.lastArg, sh.noErrexit
	inTrap, outer, outerLine, tail := sh.inTrap, sh.trap, sh.line, sh.tail
	defer func() { sh.inTrap, sh.trap, sh.line, sh.tail = inTrap, outer, outerLine, tail }()
	sh.inTrap, sh.trap, sh.tail, sh.noErrexit = sh.inTrap|kind, runningTrap{kind, status}, nil, 0
	sh.runScript(script{text: action, line: line, label: "trap"})
	if own, sh.noErrexit = sh.status, noErrexit; sh.flow != exiting && sh.flow != returning {
		sh.status, sh.pipeStatus, sh.lastStatus, sh.lastArg = status, pipeStatus, lastStatus, lastArg
	}
	return own
}

func (sh *shell) runSignalTraps() {
	for sh.flow == running && sh.p.PendingSignal() != 0 {
		sh.runTrap(sh.traps.m[proc.SignalName(sh.p.TakeSignal())], trapSignal, 1)
	}
}

func (sh *shell) runExitTrap() {
	if action, ok := sh.traps.m["EXIT"]; ok && !sh.trapsInherited {
		sh.deleteText(&sh.traps, "EXIT")
		sh.flow, sh.loops = running, 0
		sh.runTrap(action, trapExit, 1)
	}
}

// hideTraps takes away for a call the traps that a function does not inherit.
func (sh *shell) hideTraps(f *function) (hidden map[string]string) {
	if !sh.hasTraps() {
		return nil
	}
	for _, t := range specialTraps {
		if action, ok := sh.traps.m[t.name()]; ok && !sh.inherited(t) && (t == trapErr || f.attrs&attrTrace == 0) {
			if hidden == nil {
				hidden = map[string]string{}
			}
			hidden[t.name()] = action
			delete(sh.traps.edit(sh), t.name())
		}
	}
	return hidden
}

func (sh *shell) restoreTraps(hidden map[string]string) {
	for name, action := range hidden {
		if _, replaced := sh.traps.m[name]; !replaced {
			sh.traps.edit(sh)[name] = action
		}
	}
}

// ownTraps drops what a subshell only shows of its parent's traps, before it sets its own.
func (sh *shell) ownTraps() {
	if !sh.trapsInherited {
		return
	}
	for _, name := range sh.traps.names() {
		kept := slices.ContainsFunc(specialTraps[:], func(t bitset) bool { return t.name() == name && sh.inherited(t) })
		if sh.traps.m[name] != "" && !kept {
			delete(sh.traps.edit(sh), name)
		}
	}
	sh.trapsInherited = false
}

// trapName returns the name under which a trap is kept, and its signal if it has one.
func trapName(spec string) (name string, sig int, ok bool) {
	if name = strings.ToUpper(spec); name == "DEBUG" || name == "ERR" || name == "RETURN" {
		return name, 0, true
	}
	sig, ok = proc.ParseSignal(spec)
	return proc.SignalName(sig), sig, ok
}

func builtinTrap(sh *shell, args []string) (status int) {
	o, ok := sh.flagsOf(args, "lp")
	switch {
	case !ok:
		return sh.specialFailure(2)
	case o.has('l'):
		return sh.print("trap", signalTable())
	case o.has('p') || len(o.args) == 0:
		return sh.listTraps(o.args)
	}
	action, specs := o.args[0], o.args[1:]
	if _, _, isSignal := trapName(action); isSignal && (isNumber(action) || len(specs) == 0) {
		action, specs = "-", o.args
	} else if len(specs) == 0 {
		return sh.usage("trap")
	}
	sh.ownTraps()
	for _, spec := range specs {
		name, sig, ok := trapName(spec)
		if !ok {
			status = sh.errorf("trap: %s: invalid signal specification", spec)
			continue
		}
		if sig > 0 && sh.deaf>>(sig-1)&1 != 0 {
			continue
		}
		disposition := proc.Catch
		if sh.setText(&sh.traps, name, action); action == "" {
			disposition = proc.Ignore
		} else if action == "-" {
			disposition = proc.Default
			sh.deleteText(&sh.traps, name)
		}
		if sig > 0 {
			sh.p.Handle(sig, disposition)
		} else if name == "EXIT" {
			sh.p.AtSignal(sh.runExitTrap)
		}
	}
	return status
}

func (sh *shell) listTraps(specs []string) (status int) {
	if len(specs) == 0 {
		for sig := range proc.MaxSignal + 1 {
			specs = append(specs, strconv.Itoa(sig))
		}
		specs = append(specs, "DEBUG", "ERR", "RETURN")
	}
	for _, spec := range specs {
		name, sig, ok := trapName(spec)
		if action, isSet := sh.traps.m[name]; !ok {
			status = sh.errorf("trap: %s: invalid signal specification", spec)
		} else if isSet {
			if sig > 0 && !sh.options[optPosix] {
				name = "SIG" + name
			}
			sh.print("trap", "trap -- ", sh.quoted(quote.Single, action), " ", name, "\n")
		}
	}
	return status
}

func signalTable() string {
	var out []byte
	for sig, column := 1, 0; sig <= proc.MaxSignal; sig++ {
		if name := proc.SignalName(sig); name != "" {
			column++
			out = fmt.Appendf(out, "%2d) SIG%s%c", sig, name, "\n\t"[min(column%5, 1)])
		}
	}
	return string(out) + "\n"
}
