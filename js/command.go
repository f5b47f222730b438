//go:build js

package main

import (
	"errors"
	"syscall/js"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/proc"
)

// A process is a running JavaScript command. What it asks for is done on its own goroutine, under its budget.
type process struct {
	proc     *proc.Proc
	requests chan func()
	ended    chan struct{}
	exit     error // set once JavaScript has finished
}

func command(name string, hooks js.Value) proc.Command {
	return func(p *proc.Proc) error {
		self := &process{proc: p, requests: make(chan func()), ended: make(chan struct{})}
		handle := register(self)
		abort := hooks.Call("command", name, handle, encode(map[string]any{"args": p.Args[1:], "env": append([]string{}, p.Env...), "cwd": p.FS.Dir()}))
		defer func() {
			delete(objects, handle)
			close(self.ended)
			if self.exit == nil {
				abort.Invoke()
			}
		}()
		for self.exit == nil {
			var request func()
			p.Await(sched.Outside(func() {
				select {
				case request = <-self.requests:
				case <-self.ended:
				}
			}))
			request()
		}
		return self.exit
	}
}

func (s *process) serve(c *call) (value any, err error) {
	done := make(chan struct{})
	select {
	case s.requests <- func() { value, err = s.do(c); close(done) }:
	case <-s.ended:
	}
	select {
	case <-done:
		return value, err
	case <-s.ended:
		return nil, vsh.ErrClosed
	}
}

func (s *process) do(c *call) (any, error) {
	p := s.proc
	switch c.method {
	case "stdin":
		text, err := p.ReadFile("-")
		return []byte(text), err
	case "stdout":
		p.Stdout.Put(c.data)
		p.Stdout.Flush()
		return nil, nil
	case "stderr":
		_, err := p.Stderr.Write(c.data)
		return nil, err
	case "exit":
		var params struct {
			Status int
			Thrown *string
		}
		err := c.decode(&params)
		if s.exit = proc.Exit(params.Status); params.Thrown != nil {
			s.exit = errors.New(*params.Thrown)
		}
		return nil, err
	}
	return c.onFiles(p.FS.Afero())
}
