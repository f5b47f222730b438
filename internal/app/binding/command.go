package binding

import (
	"errors"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/proc"
)

// An Invocation is how one of the caller's commands was started.
type Invocation struct {
	Name string   `json:"name"`
	Args []string `json:"args"` // without the name
	Env  []string `json:"env"`
	Cwd  string   `json:"cwd"`
}

// A process is a running command of the caller's. What it asks for is done on its own goroutine, under its budget.
type process struct {
	proc     *proc.Proc
	requests chan func()
	ended    chan struct{}
	exit     error // set once the command has finished
}

func (t *Table) command(name string, caller Caller) proc.Command {
	return func(p *proc.Proc) error {
		self := &process{proc: p, requests: make(chan func()), ended: make(chan struct{})}
		handle := t.add(self)
		kill := caller.StartCommand(handle, Invocation{Name: name, Args: p.Args[1:], Env: append([]string{}, p.Env...), Cwd: p.FS.Dir()})
		defer func() {
			t.remove(handle)
			close(self.ended)
			if self.exit == nil {
				kill()
			}
		}()
		for self.exit == nil {
			self.nextRequest()()
		}
		return self.exit
	}
}

// nextRequest waits, or unwinds if the process is killed first.
func (s *process) nextRequest() (request func()) {
	s.proc.Await(sched.Outside(func() {
		select {
		case request = <-s.requests:
		case <-s.ended:
		}
	}))
	return request
}

func (s *process) serve(_ *Table, c *Call) (any, error) {
	type reply struct {
		answer any
		err    error
	}
	replies := make(chan reply, 1)
	request := func() {
		answer, err := s.do(c)
		replies <- reply{answer, err}
	}
	select {
	case s.requests <- request:
	case <-s.ended:
	}
	select {
	case r := <-replies:
		return r.answer, r.err
	case <-s.ended:
		return nil, vsh.ErrClosed
	}
}

func (s *process) do(c *Call) (any, error) {
	p := s.proc
	switch c.Method {
	case "stdin":
		text, err := p.ReadFile("-")
		return []byte(text), err
	case "stdout":
		_, err := p.Stdout.Write(c.Data)
		return nil, err
	case "stderr":
		_, err := p.Stderr.Write(c.Data)
		return nil, err
	case "exit":
		var params struct {
			Status int
			Thrown *string
		}
		err := c.decode(&params)
		s.exit = proc.Exit(params.Status)
		if params.Thrown != nil {
			s.exit = errors.New(*params.Thrown)
		}
		return nil, err
	}
	return serveFiles(c, p.FS.Afero())
}
