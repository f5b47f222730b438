package main

import (
	"errors"
	"io"
	"strings"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/statefile"
	"github.com/vsh/vsh/internal/app/wire"
)

func (p program) report(s *settings, sh *vsh.Shell, state *statefile.File, r *vsh.Result) int {
	for _, fault := range r.Panics {
		p.note("%v", fault)
	}
	var patch strings.Builder
	var patchOut io.Writer = &patch
	if !s.json {
		_, _ = io.WriteString(p.stdout, r.Stdout)
		_, _ = io.WriteString(p.stderr, r.Stderr)
		patchOut = p.stdout
	}
	p.distrustEndedJobs(s, r)
	committed, err := p.settle(s, sh, state, patchOut)
	if s.json {
		object := wire.NewResult(r)
		object.Diff, object.Commit = patch.String(), committed
		err = errors.Join(err, wire.Encode(p.stdout, object))
	}
	if err != nil {
		return p.fail(1, err)
	}
	return r.ExitCode
}
