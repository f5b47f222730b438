package shell

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

// A Session is a shell whose state lasts from one script to the next.
type Session struct{ sh *shell }

// NewSession returns a shell on p, a process that outlives its scripts.
func NewSession(p *proc.Proc) *Session {
	sh := newShell(p)
	sh.isSession = true
	return &Session{sh}
}

// A Request is a script, and how to run it.
type Request struct {
	Script    string
	FromStdin bool // read the script from standard input instead, as it runs
	IsFile    bool // Name is the file that the script came from
	Name      string
	Args      []string // nil leaves the positional parameters as they are
	Dir       string
	Env       []string // for this script only
	Isolated  bool     // run in a subshell

	ScopesStrictMode bool // errexit, nounset and pipefail are afterwards as they were before

	Program     proc.Command // if set, it runs in place of the script
	ProgramArgs []string
}

// Command returns the request as the command of the session's process.
func (s *Session) Command(r Request) proc.Command {
	return func(p *proc.Proc) error {
		sh := s.sh
		sh.reset()
		defer sh.forgetRecent()
		if r.Program != nil {
			return sh.serveProgram(r)
		}
		if r.ScopesStrictMode {
			defer sh.restoreStrictMode(sh.options)
		}
		if !r.Isolated {
			sh.serve(r)
			return sh.finish()
		}
		child := p.Child()
		child.LeadGroup() // as a process of its own, whose kill 0 spares the jobs of other runs
		sub := sh.subshell(child)
		sub.subshells = 0
		return proc.Exit(child.Run(sub.asCommand(block{run: func(sub *shell) { sub.serve(r) }})))
	}
}

// serveProgram runs a command as the shell runs a program, but leaves the shell's state alone.
func (sh *shell) serveProgram(r Request) error {
	child := sh.p.Child()
	child.Args = r.ProgramArgs
	child.Env = slices.Concat(r.Env, sh.environment())
	return proc.Exit(child.Run(func(p *proc.Proc) error {
		p.Permit(p.Args[0], p.Args)
		if r.Dir != "" {
			if err := p.FS.Chdir(r.Dir); err != nil {
				return err
			}
		}
		return r.Program(p)
	}))
}

func (sh *shell) restoreStrictMode(before [optionCount]bool) {
	for _, option := range [...]int{optErrexit, optNounset, optPipefail} {
		sh.options[option] = before[option]
	}
}

// reset forgets where the last script was when it ended, as it may have been killed anywhere.
func (sh *shell) reset() {
	sh.releaseTo(0)
	sh.collectLoans()
	sh.closeSubstitutions(0)
	sh.flow, sh.loops, sh.noErrexit, sh.inTrap, sh.frame, sh.source, sh.tail = running, 0, 0, 0, nil, "", nil
	sh.options[optNoexec] = false // nothing could turn it off
	if _, ok := sh.traps.m["EXIT"]; ok {
		sh.deleteText(&sh.traps, "EXIT")
	}
}

func (sh *shell) serve(r Request) {
	s := script{text: r.Script, label: "-c", isMain: true}
	if sh.flags = "c"; r.Name != "" {
		sh.name = r.Name
	}
	if r.Args != nil {
		sh.setArgs(r.Args)
	}
	if r.IsFile {
		s.label, sh.flags, sh.source, sh.frame = "", "", r.Name, &frame{name: "main", source: r.Name, isMain: true}
	} else if r.FromStdin {
		s.label, sh.flags, s.more = "", "s", sh.lineReader()
	}
	if r.Dir != "" {
		if err := sh.chdir(r.Dir, false); err != nil {
			sh.line = 1
			sh.status = sh.errorf("cd: %s: %v", r.Dir, err)
			return
		}
	}
	defer sh.leaveScope(sh.enterScope())
	for _, entry := range r.Env {
		name, value, _ := strings.Cut(entry, "=")
		sh.bindTemporary(binding{name, value})
	}
	sh.scriptText = s.text
	defer func() { sh.scriptText = "" }()
	sh.runScript(s)
	sh.settleJobs()
}

// IsIncomplete reports whether a script ends inside a command, so that a prompt should ask for more.
func IsIncomplete(text string) (incomplete bool) {
	l := lexer{scanner: scanner{budget.Unlimited()}, src: text, extglob: true}
	_ = budget.Catch(func() { // running it will report the breach
		err := catchSyntax(func() {
			for l.command() {
				l.parse()
			}
		})
		incomplete = err != nil && err.incomplete || len(l.warnings) > 0 || endsInContinuation(text)
	})
	return incomplete
}

// endsInContinuation reports whether the last newline follows a backslash that is not itself escaped.
func endsInContinuation(text string) bool {
	line, ended := strings.CutSuffix(text, "\n")
	backslashes := len(line) - len(strings.TrimRight(line, `\`))
	return ended && backslashes%2 == 1
}
