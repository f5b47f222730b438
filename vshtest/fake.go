package vshtest

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/proc"
)

// A Fake is a command with scripted answers. A call that none fits fails the test.
type Fake struct {
	name  string
	mu    sync.Mutex
	rules []*rule
	calls []Call
}

type rule struct {
	prefix  []string
	answers []Answer
}

// An Answer is what a fake does for one call.
type Answer struct {
	Stdout, Stderr string
	Status         int
	Takes          time.Duration // of virtual time
	ReadsStdin     bool          // so that the call records it
}

// A Call is one use of a fake.
type Call struct {
	Args       []string // without the command's name
	Dir, Stdin string
}

// Command returns a fake to give to New.
func Command(name string) *Fake { return &Fake{name: name} }

// On answers the calls whose arguments start with the words of prefix. The first rule that fits
// is used. Its answers are given in turn, and the last is repeated.
func (f *Fake) On(prefix string, answers ...Answer) *Fake {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(answers) == 0 {
		answers = []Answer{{}}
	}
	f.rules = append(f.rules, &rule{strings.Fields(prefix), answers})
	return f
}

// Calls returns the calls so far.
func (f *Fake) Calls() []Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.calls)
}

func (f *Fake) answer(args []string) (answer Answer, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.rules {
		if hasPrefix(args, r.prefix) {
			if answer = r.answers[0]; len(r.answers) > 1 {
				r.answers = r.answers[1:]
			}
			return answer, true
		}
	}
	return Answer{Stderr: f.name + ": the test has no answer for this call\n", Status: 127}, false
}

func (f *Fake) apply(config *vsh.Config, t testing.TB) {
	config.Commands[f.name] = func(p *proc.Proc) error {
		call := Call{Args: slices.Clone(p.Args[1:]), Dir: p.FS.Dir()}
		answer, ok := f.answer(call.Args)
		if !ok {
			t.Errorf("vshtest: no answer for %s %q", f.name, call.Args)
		} else if answer.ReadsStdin {
			call.Stdin, _ = p.ReadFile("-")
		}
		f.mu.Lock()
		f.calls = append(f.calls, call)
		f.mu.Unlock()
		p.Sleep(answer.Takes)
		p.Stdout.Print(answer.Stdout)
		_, _ = p.Stderr.WriteString(answer.Stderr)
		return proc.Exit(answer.Status)
	}
}
