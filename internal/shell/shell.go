// Package shell is the bash language.
//
// A script is read and run one complete command at a time (script.go), because each may change
// how the next is read. A command goes through three steps:
//
//  1. lex.go splits it into tokens, and keeps each word as text.
//  2. bridge.go has mvdan's parser arrange the tokens into a tree.
//  3. compile.go turns the tree into closures over a *shell, and word.go does so for each word.
//
// A *shell is one process that runs such code. A subshell is a copy that shares its parent's
// tables until either writes, so it costs little. flow.go tells how commands are skipped.
package shell

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/pmap"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

// state is what lasts from one command to the next. A copy shares everything until it writes.
type state struct {
	vars       table[*variable]
	functions  table[*function]
	aliases    table[string]
	hashed     table[hashEntry]
	traps      table[string] // by the signal's name
	disabled   table[bool]   // builtins
	limits     table[string] // what ulimit has set
	completers table[string] // what complete has set
	history    table[string]
	options    [optionCount]bool
	name       string // $0
	args       []string
	dir        string // as cd was given it, symlinks and all
	dirStack   []string
	status     int
	lastArg    string
	random     uint32
	seeded     bool
	lastRandom int
	parentPID  int
	started    time.Time
	optOffset  int // how far getopts is into a group of options

	subshellOffset int // what an assignment has added to BASH_SUBSHELL
}

// A shell is one process that runs bash code: the session's own, a subshell, or bash itself.
type shell struct {
	state
	p      *proc.Proc
	m      *budget.Meter
	owner  atomic.Uint64 // a pmap.Owner: the tables and variables that it may change in place
	parent *shell        // whose state it shares, and which waits for it

	pid        int // $$
	subshells  int
	flags      string // the letters of $- that tell how it was started
	scriptText string // what -c was given
	isSession  bool

	interactive bool   // bash -i
	deaf        uint64 // a bit for each signal that was ignored at its start, and so cannot be trapped

	flow            flow
	flowLevels      int
	loops           int
	noErrexit       int
	inTrap          bitset
	trap            runningTrap
	frame           *frame
	source          string // the file whose code is running
	line            int
	command         *simpleCommand // $BASH_COMMAND
	tail            *simpleCommand // the last thing that this process will do
	forked          *simpleCommand // the command that this process was made for, which its parent has announced and will judge
	traceDepth      int
	tracesNegation  bool // a ! precedes the term of [[ ... ]] that is being evaluated
	redirectedInput int  // how many pipes and redirections around the command give it its input
	argsCost        int
	killed          *proc.Proc // the current command, if a signal ended it
	callScope       int        // that of the assignments before the latest call of a function
	outerArgs       []string   // the arguments when extdebug was set
	errorDropsInput bool       // arithmetic is being evaluated for a subscript or an integer variable
	arithDepth      int
	arithOwner      string // the command that arithmetic errors name

	scope, functionScope int
	locals               []string // names bound in the open scopes
	savedOptions         *[optionCount]bool
	env                  []string // nil when it must be rebuilt

	pipeStatus     []int // empty if it is only lastStatus
	lastStatus     int
	substituted    bool // the current command has run a command substitution
	trapsInherited bool // traps only shows the parent's
	jobs           []*job
	lastJob        int
	loans          []loan
	substitutions  []substitution
	arrayArgs      map[int][]element // the NAME=(...) arguments of the running declare

	transient int // bytes reserved for the current commands' expansions
	spare     []*expander
	regexes   *regex.Cache
	recent    recentCode
	output    []byte
}

// A table is a map that is copied before its first change under a new owner.
type table[V any] struct {
	m     map[string]V
	owner uint64
}

func (t *table[V]) edit(sh *shell) map[string]V {
	owner := sh.owner.Load()
	if t.owner != owner {
		// Nothing is charged here: scopes are left as a breach unwinds, and a subshell pays for its copy as it starts.
		t.m = maps.Clone(t.m)
		t.owner = owner
		if t.m == nil {
			t.m = map[string]V{}
		}
	}
	return t.m
}

func (t *table[V]) names() []string { return slices.Sorted(maps.Keys(t.m)) }

// namesWhere is names for those that meet a condition. It sorts no others.
func (t *table[V]) namesWhere(meets func(name string, value V) bool) (names []string) {
	for name, value := range t.m {
		if meets(name, value) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// setText stores text in a table, and charges the difference.
func (sh *shell) setText(t *table[string], key, text string) {
	sh.m.Reserve(entryCost + len(key) + len(text))
	sh.deleteText(t, key)
	t.edit(sh)[key] = text
}

func (sh *shell) deleteText(t *table[string], key string) {
	if old, ok := t.m[key]; ok {
		delete(t.edit(sh), key)
		sh.m.Release(entryCost + len(key) + len(old))
	}
}

// disown makes sh, and the shells that it shares state with, copy before they next write.
func (sh *shell) disown() {
	for ; sh != nil; sh = sh.parent {
		sh.owner.Store(uint64(pmap.NewOwner()))
	}
}

// subshell returns a copy of sh for a child process. If sh goes on while it runs, the
// caller disowns sh's state.
func (sh *shell) subshell(child *proc.Proc) *shell {
	sub := &shell{
		state:  sh.state,
		p:      child,
		m:      child.Meter,
		parent: sh,

		pid:         sh.pid,
		subshells:   sh.subshells + 1,
		flags:       sh.flags,
		scriptText:  sh.scriptText,
		interactive: sh.interactive,
		deaf:        sh.deaf,

		noErrexit:       sh.noErrexit,
		inTrap:          sh.inTrap,
		frame:           sh.frame,
		source:          sh.source,
		line:            sh.line,
		command:         sh.command,
		traceDepth:      sh.traceDepth,
		redirectedInput: sh.redirectedInput,
		outerArgs:       sh.outerArgs,

		scope:         sh.scope,
		functionScope: sh.functionScope,
		env:           sh.env,

		pipeStatus:     sh.pipeStatus,
		lastStatus:     sh.lastStatus,
		trapsInherited: len(sh.traps.m) > 0,
		lastJob:        sh.lastJob,
	}
	sub.owner.Store(uint64(pmap.NewOwner()))
	sub.seeded = false
	for _, j := range sh.jobs {
		sub.jobs = append(sub.jobs, j.asSeenFromSubshell())
	}
	return sub
}

// asCommand returns body as the whole life of the subshell's process.
func (sh *shell) asCommand(body block) proc.Command {
	return func(*proc.Proc) error {
		sh.m.Reserve(tableEntryCost * (len(sh.vars.m) + len(sh.functions.m) + len(sh.aliases.m)))
		sh.tail = body.only
		sh.protect(func() { body.run(sh) })
		return sh.finish()
	}
}

// finish runs the EXIT trap, and returns the shell's status.
func (sh *shell) finish() error {
	sh.runExitTrap()
	return proc.Exit(sh.status)
}

// An abort is panicked by an error that drops the whole command that is running.
type abort struct {
	status int
	fatal  bool // it ends the shell
	// inArithmetic marks an error that ((...)) and let turn into a plain failure.
	inArithmetic bool
}

// protect runs fn, and reports whether it came to its end without an abort.
func (sh *shell) protect(fn func()) (completed bool) {
	mark := sh.m.Mark()
	transient := sh.transient
	substitutions := len(sh.substitutions)
	loops := sh.loops
	noErrexit := sh.noErrexit
	defer func() {
		if completed {
			return
		}
		r := recover()
		a, ok := r.(abort)
		if !ok {
			panic(r)
		}
		sh.m.Unwind(mark)
		sh.releaseTo(transient)
		sh.closeSubstitutions(substitutions)
		sh.loops = loops
		sh.noErrexit = noErrexit
		sh.status = a.status
		if a.fatal {
			sh.flow = exiting
		}
	}()
	fn()
	return true
}

// fail reports an error of expansion or assignment, and drops the command.
func (sh *shell) fail(format string, args ...any) {
	sh.errorf(format, args...)
	sh.abort()
}

func (sh *shell) abort() {
	if sh.options[optPosix] {
		sh.exitOnError()
	}
	panic(abort{status: 1, fatal: sh.options[optErrexit] && sh.noErrexit == 0})
}

// fatal reports an error that ends the shell.
func (sh *shell) fatal(format string, args ...any) {
	sh.errorf(format, args...)
	sh.exitOnError()
}

func (sh *shell) exitOnError() {
	if sh.interactive && sh.subshells == 0 && !sh.options[optErrexit] {
		panic(abort{status: 1})
	}
	if sh.flags == "c" && sh.subshells == 0 && !sh.options[optErrexit] {
		panic(abort{status: 127, fatal: true})
	}
	panic(abort{status: 1, fatal: true})
}

// errorf prints a message as bash does, and returns status 1.
func (sh *shell) errorf(format string, args ...any) int {
	for i, arg := range args {
		if err, ok := arg.(error); ok {
			args[i] = proc.Reason(err)
		} else if text, ok := arg.(string); ok {
			sh.m.Fit(budget.Times(len(text), 4)) // a message is copied on its way
		}
	}
	message := fmt.Sprintf(format, args...)
	sh.printError(fmt.Sprintf("%s: line %d: %s%s\n", sh.origin(), sh.line, message, encodingHint(message)))
	return 1
}

func (sh *shell) origin() string {
	if sh.source != "" {
		return sh.source
	}
	return sh.name
}

// encodingHint names the invisible bytes that an editor may have put into a script.
func encodingHint(message string) string {
	switch {
	case strings.Contains(message, "\r") || strings.Contains(message, `\r'`):
		return " (a carriage return: does the script have CRLF line ends?)"
	case strings.Contains(message, "\ufeff"):
		return " (the script starts with a byte-order mark)"
	}
	return ""
}

func (sh *shell) printError(text string) { _, _ = sh.p.Stderr.WriteString(text) }

// hold reserves memory until the current command ends.
func (sh *shell) hold(n int) {
	sh.m.Reserve(n)
	sh.transient += n
}

func (sh *shell) releaseTo(transient int) {
	if sh.transient > transient {
		sh.m.Release(sh.transient - transient)
		sh.transient = transient
	}
}

func (sh *shell) utf8() bool {
	return proc.IsUTF8(func(name string) string {
		if v := sh.vars.m[name]; v != nil {
			return v.value
		}
		return ""
	})
}
