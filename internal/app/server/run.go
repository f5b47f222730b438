package server

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"net/http"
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
	var stdout, stderr *output
	if c.events != nil {
		stdout, stderr = c.events.output("stdout", limits.Output), c.events.output("stderr", limits.Output)
		options = append(options, vsh.Stdout(stdout), vsh.Stderr(stderr))
		defer c.events.keepAlive()()
	}
	result, err := sh.Run(c.ctx, script, options...)
	if err != nil {
		return nil, err
	}
	if c.events != nil {
		result.Stdout, result.Stderr, result.Truncated = stdout.finish(), stderr.finish(), stdout.kept.Truncated() || stderr.kept.Truncated()
	}
	for _, fault := range result.Panics {
		c.config.Log.Error("a command panicked", "tenant", c.tenant.name, "shell", c.id, "error", fault)
	}
	if result.Limit != "" {
		c.metrics.breaches.Add(1)
	}
	return result, nil
}

func (c *call) sendResult(result []byte) error {
	if c.events == nil {
		return c.send(http.StatusOK, "application/json", result)
	}
	c.end()
	return c.events.send("result", json.RawMessage(result))
}

func (c *call) run() error {
	var request runRequest
	key, err := c.idempotencyKey()
	if err = cmp.Or(err, c.decode(&request)); err != nil {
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
	var digest [sha256.Size]byte // a stored reply starts with that of its request
	if key != "" {
		digest = sha256.Sum256(encode(request))
		if replayed, err := c.replay(key, digest[:]); replayed || err != nil {
			return err
		}
	}
	h.touched = true
	result, err := c.execute(h.sh, h.limits, *request.Script, options)
	if err != nil {
		return err
	}
	result.Stderr += h.limitJobs()
	var reply []byte
	answer := encode(wire.NewResult(result))
	if key != "" {
		reply = append(digest[:], answer...)
	}
	if err := h.commit(key, reply); err != nil {
		return err
	}
	return c.sendResult(answer)
}

// limitJobs ends the shell's jobs if its tenant has too many shells with some, and says so.
func (h *hold) limitJobs() (note string) {
	if h.hasJobs || h.tenant.background.Load() < h.tenant.maxBackground || len(h.sh.Processes()) == 0 || h.killJobs() != nil {
		return ""
	}
	return "vsh: background jobs were ended, as too many of the tenant's shells have some\n"
}

// replay gives the answer of the run that was stored with a key, if there is one.
func (c *call) replay(key string, digest []byte) (bool, error) {
	ctx, cancel := storeContext(0)
	defer cancel()
	reply, err := c.config.Store.Reply(ctx, c.key(), key)
	if err != nil || reply == nil {
		return false, storeFailure(err)
	}
	answer, same := bytes.CutPrefix(reply, digest)
	if !same {
		return false, fail(http.StatusUnprocessableEntity, "key_reused", "this Idempotency-Key was used for a different run")
	}
	c.Header().Set("Idempotent-Replayed", "true")
	if c.events != nil {
		var result wire.Result
		if err := json.Unmarshal(answer, &result); err != nil {
			return false, err
		} else if err := cmp.Or(c.events.text("stdout", result.Stdout), c.events.text("stderr", result.Stderr)); err != nil {
			return false, err
		}
	}
	return true, c.sendResult(answer)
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
	sh, err := request.Shell.open(c.tenant)
	if err != nil {
		return err
	}
	c.onEnd(func() { _ = sh.Close() })
	c.offerEvents()
	result, err := c.execute(sh, limits, *request.Script, options)
	if err != nil {
		return err
	}
	return c.sendResult(encode(wire.NewResult(result)))
}
