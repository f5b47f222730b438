package server

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/spec"
	"github.com/vsh/vsh/internal/app/wire"
)

type runRequest struct {
	Script   *string           `json:"script"`
	Stdin    string            `json:"stdin"`
	Cwd      string            `json:"cwd"`
	Env      map[string]string `json:"env"`
	Timeout  spec.Duration     `json:"timeout"`
	Merged   bool              `json:"merged"`
	Isolated bool              `json:"isolated"`
}

func (r *runRequest) options(limit time.Duration) ([]vsh.RunOption, error) {
	env, err := environment(r.Env)
	within, raised := spec.Limits{Timeout: r.Timeout}.Within(spec.Limits{Timeout: spec.Duration(limit)})
	switch {
	case err != nil:
		return nil, err
	case r.Script == nil:
		return nil, badRequest(`"script" is missing`)
	case raised != "":
		return nil, badRequest(`"timeout" is above the shell's limit of %v, which a request can only lower`, limit)
	}
	options := []vsh.RunOption{vsh.Dir(r.Cwd), vsh.Env(env...), vsh.Timeout(time.Duration(within.Timeout))}
	if r.Stdin != "" {
		options = append(options, vsh.Stdin(strings.NewReader(r.Stdin)))
	}
	if r.Merged {
		options = append(options, vsh.Merged())
	}
	if r.Isolated {
		options = append(options, vsh.Isolated())
	}
	return options, nil
}

// execute runs the script, and streams its output if the client wants that.
func (c *call) execute(sh *vsh.Shell, limits vsh.Limits, script string, options []vsh.RunOption) (*vsh.Result, error) {
	if c.policy != nil {
		options = append(options, vsh.Caller(c.caller()))
	}
	stdout := c.newOutput("stdout", limits.Output)
	stderr := c.newOutput("stderr", limits.Output)
	options = append(options, vsh.Stdout(stdout), vsh.Stderr(stderr))
	if c.events != nil {
		defer c.events.keepAlive()()
	}
	result, err := sh.Run(c.ctx, script, options...)
	if err := cmp.Or(err, context.Cause(c.ctx)); err != nil {
		return nil, err
	}
	result.Stdout = stdout.finish()
	result.Stderr = stderr.finish()
	result.Truncated = stdout.kept.Truncated() || stderr.kept.Truncated()
	for _, fault := range result.Panics {
		c.config.Log.Error("a command panicked", "tenant", c.tenant.name, "shell", c.id, "error", fault)
	}
	if result.Limit != "" {
		c.metrics.breaches.Add(1)
	}
	return result, nil
}

// manyChanges take about a millisecond to store and to answer with.
const manyChanges = 500

func (c *call) run() error {
	var request runRequest
	if err := c.decode(&request); err != nil {
		return err
	}
	key, err := c.retryKeyOf(request)
	if err != nil {
		return err
	}
	h, err := c.edit()
	if err != nil {
		return err
	}
	options, err := request.options(h.limits.Timeout)
	if err != nil {
		return err
	}
	c.offerEvents()
	if replayed, err := c.replay(key); replayed || err != nil {
		return err
	}
	h.touched = true
	result, err := c.execute(h.sh, h.limits, *request.Script, options)
	if err != nil {
		return err
	}
	result.Stderr += h.limitJobs()
	if len(result.Changes) > manyChanges {
		c.beginBulk()
	}
	return h.commitAndAnswer(key, wire.NewResult(result), nil)
}

// limitJobs ends the shell's jobs if its tenant has too many shells with some, and says so.
func (h *hold) limitJobs() (note string) {
	if h.hasJobs || h.tenant.background.Load() < h.tenant.maxBackground || len(h.sh.Processes()) == 0 || h.killJobs() != nil {
		return ""
	}
	return "vsh: background jobs were ended, as too many of the tenant's shells have some\n"
}

// runOnce runs a script in a shell that is never stored.
func (c *call) runOnce() error {
	var request struct {
		runRequest
		Shell settings `json:"shell"`
	}
	if err := c.decode(&request); err != nil {
		return err
	}
	limits := request.Shell.limits(c.tenant)
	options, err := request.options(limits.Timeout)
	if err != nil {
		return err
	} else if err := c.work(); err != nil {
		return err
	}
	sh, err := c.open(request.Shell)
	if err != nil {
		return err
	}
	c.onEnd(func() { _ = sh.Close() })
	c.offerEvents()
	result, err := c.execute(sh, limits, *request.Script, options)
	if err != nil {
		return err
	}
	return c.answerAtLength(wire.NewResult(result))
}
