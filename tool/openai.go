package tool

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
)

// OpenAI answers the shell, local_shell and apply_patch tools of OpenAI's Responses API. Each command starts
// with fresh shell state, and files last. It is safe for concurrent use.
type OpenAI struct {
	local *Set

	mu         sync.Mutex
	containers map[string]*Set // nil once closed
}

// NewOpenAI returns a handler whose local environment is the shell that o describes.
func NewOpenAI(o Options) (*OpenAI, error) {
	local, err := newFreshSet(o)
	if err != nil {
		return nil, err
	}
	return &OpenAI{local: local, containers: map[string]*Set{}}, nil
}

func newFreshSet(o Options) (*Set, error) {
	s := newSet(o)
	s.standIn = true
	if err := s.addHostPaths(); err != nil {
		return nil, err
	}
	return s, s.start()
}

type openAIEnvironment struct {
	Type          string    `json:"type"`
	ContainerID   string    `json:"container_id"`
	NetworkPolicy *struct{} `json:"network_policy"`
	FileIDs       []string  `json:"file_ids"`
}

// Environment returns the id of the container that an environment object names, or "" for the
// local one. For container_auto that is a new shell, with the same rules and an empty workspace.
func (h *OpenAI) Environment(environment []byte) (id string, err error) {
	var env openAIEnvironment
	if len(environment) > 0 {
		if err := json.Unmarshal(environment, &env); err != nil {
			return "", fmt.Errorf("reading an environment: %w", err)
		}
	}
	switch env.Type {
	case "", "local":
		return "", nil
	case "container_reference":
		_, err := h.shell(cmp.Or(env.ContainerID, "(no container_id)"))
		return env.ContainerID, err
	case "container_auto":
		return h.newContainer(env)
	}
	return "", fmt.Errorf("%q is not a type of environment", env.Type)
}

func (h *OpenAI) newContainer(env openAIEnvironment) (string, error) {
	const most = 256
	o := Options{Shell: *h.local.config, Identity: h.local.options.Identity}
	o.Shell.Workspace, o.Shell.Mounts, o.Shell.ReadOnly = nil, nil, false
	o.Shell.OtherPaths = nil
	if env.NetworkPolicy != nil { // no network satisfies every such policy
		o.Shell.Commands = map[string]proc.Command{}
		maps.Copy(o.Shell.Commands, h.local.config.Commands)
		o.Shell.Commands["curl"], o.Shell.Commands["wget"] = nil, nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.containers == nil:
		return "", vsh.ErrClosed
	case len(env.FileIDs) > 0:
		return "", errors.New("file_ids are not supported: vsh cannot fetch a provider's files")
	case len(h.containers) >= most:
		return "", fmt.Errorf("there are already %d containers", most)
	}
	s, err := newFreshSet(o)
	if err != nil {
		return "", err
	}
	id := "cntr_" + strings.ToLower(rand.Text())
	h.containers[id] = s
	return id, nil
}

func (h *OpenAI) shell(id string) (*Set, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if id == "" {
		return h.local, nil
	} else if s := h.containers[id]; s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("there is no container %q", id)
}

// WithShell lends fn the shell of a container, or the local one for "".
func (h *OpenAI) WithShell(id string, fn func(*vsh.Shell) error) error {
	s, err := h.shell(id)
	if err != nil {
		return err
	}
	return s.WithShell(fn)
}

// Delete ends a container, and drops its files.
func (h *OpenAI) Delete(id string) error {
	s, err := h.shell(cmp.Or(id, "(no id)"))
	if err != nil {
		return err
	}
	h.mu.Lock()
	delete(h.containers, id)
	h.mu.Unlock()
	return s.Close()
}

// Close ends the local shell and all containers.
func (h *OpenAI) Close() error {
	h.mu.Lock()
	containers := h.containers
	h.containers = nil
	h.mu.Unlock()
	err := h.local.Close()
	for _, s := range containers {
		err = errors.Join(err, s.Close())
	}
	return err
}

type openAIAction struct {
	Commands        []string          `json:"commands"`
	MaxOutputLength *int              `json:"max_output_length"`
	Command         []string          `json:"command"`
	Env             map[string]string `json:"env"`
	Dir             string            `json:"working_directory"`
	User            string            `json:"user"`
	TimeoutMs       float64           `json:"timeout_ms"`
}

type commandOutput struct {
	Stdout  string         `json:"stdout"`
	Stderr  string         `json:"stderr"`
	Outcome map[string]any `json:"outcome"`
}

func exited(code int) map[string]any { return map[string]any{"type": "exit", "exit_code": code} }

type openAICall struct {
	Type                        string
	CallID                      string `json:"call_id"`
	Action, Environment, Caller json.RawMessage
	Operation                   patchOperation
}

// reply starts the output item, with what ties it to the call. The id of the call's own item is
// not part of that: no two items of a conversation may have the same.
func (c openAICall) reply() object {
	reply := object{"type": c.Type + "_output", "call_id": c.CallID}
	if c.Type == "local_shell_call" { // the API's types name the call in id, and its Agents SDK in call_id
		reply["id"] = c.CallID
	}
	if len(c.Caller) > 0 && string(c.Caller) != "null" {
		reply["caller"] = c.Caller
	}
	return reply
}

// Call answers a shell_call, local_shell_call or apply_patch_call item with its output item, and
// gives the id of the container that it ran in, if any. It is an error only if the item is not such a call.
func (h *OpenAI) Call(ctx context.Context, item []byte) (output json.RawMessage, containerID string, err error) {
	var call openAICall
	if err := json.Unmarshal(item, &call); err != nil {
		return nil, "", fmt.Errorf("reading a call: %w", err)
	}
	var reply object
	switch {
	case call.CallID == "":
		return nil, "", errors.New("want an item with a call_id")
	case call.Type == "apply_patch_call":
		reply = h.applyPatch(ctx, call)
	case call.Type == "shell_call" || call.Type == "local_shell_call":
		reply, containerID = h.runCommands(ctx, call)
	default:
		return nil, "", errors.New("want an item of type shell_call, local_shell_call or apply_patch_call")
	}
	output, err = json.Marshal(reply)
	return output, containerID, err
}

func (h *OpenAI) runCommands(ctx context.Context, call openAICall) (reply object, containerID string) {
	var action openAIAction
	var outputs []commandOutput
	var s *Set
	isLocal := call.Type == "local_shell_call"
	err := action.read(call.Action, isLocal)
	if err == nil {
		containerID, err = h.Environment(call.Environment)
	}
	if err == nil {
		s, err = h.shell(containerID)
	}
	if err == nil {
		caller := policy.Caller{Tool: strings.TrimSuffix(call.Type, "_call"), ID: call.CallID}
		result := s.inTurn(ctx, caller, func(ctx context.Context) (result Result) {
			outputs, result = s.runAction(ctx, action)
			return result
		})
		if result.IsError {
			err = errors.New(result.Text)
		}
	}
	if err != nil {
		outputs = append(outputs, commandOutput{Stderr: "vsh: " + message(err), Outcome: exited(1)})
	}
	reply = call.reply()
	reply["output"] = outputs
	if isLocal {
		reply["output"] = structured(outputs[len(outputs)-1], false).Text
	} else if action.MaxOutputLength != nil {
		reply["max_output_length"] = *action.MaxOutputLength
	}
	return reply, containerID
}

func message(err error) string { return strings.TrimPrefix(err.Error(), "vsh: ") }

func (a *openAIAction) read(data []byte, isLocal bool) error {
	if len(data) > maxArguments {
		return fmt.Errorf("the action is %d bytes, and the limit is %d", len(data), maxArguments)
	} else if err := json.Unmarshal(data, a); err != nil {
		return fmt.Errorf("the action is malformed: %w", err)
	}
	switch {
	case a.User != "" && a.User != "user":
		return errors.New(`the only user is "user"`)
	case isLocal && len(a.Command) == 0:
		return errors.New("action.command must list the words of a command")
	case isLocal:
		var words []string
		for _, word := range a.Command {
			words = append(words, quote.Single(word))
		}
		a.Commands = []string{strings.Join(words, " ")}
	case len(a.Commands) == 0:
		return errors.New("action.commands must list one or more commands")
	}
	return nil
}

// maxStreamChars is the most that the API takes of one stream.
const maxStreamChars = 10 << 20

// runAction spends one budget of characters over all the commands, and stops after a timeout. What
// max_output_length cuts keeps its start, and gets no mark. Without it the shell's own limit holds.
func (s *Set) runAction(ctx context.Context, action openAIAction) (outputs []commandOutput, _ Result) {
	options := []vsh.RunOption{s.limitTime(seconds(action.TimeoutMs / 1000)), vsh.Dir(s.virtualPath(s.config.Dir, action.Dir))}
	for _, name := range slices.Sorted(maps.Keys(action.Env)) {
		options = append(options, vsh.Env(name+"="+action.Env[name]))
	}
	left := max(*cmp.Or(action.MaxOutputLength, new(1<<30)), 0)
	spend := func(text string) string {
		text = firstChars(text, min(left, maxStreamChars))
		left -= utf8.RuneCountInString(text)
		return text
	}
	for _, command := range action.Commands {
		room := min(min(left, maxStreamChars)*utf8.UTFMax, cmp.Or(s.config.Limits.Output, math.MaxInt))
		stdout, stderr := &head{room: new(room)}, &head{room: new(room)}
		var streams []vsh.RunOption
		if action.MaxOutputLength != nil {
			streams = []vsh.RunOption{vsh.Stdout(stdout), vsh.Stderr(stderr)}
		}
		r, err := s.run(ctx, command, slices.Concat(options, streams)...)
		if err != nil {
			return outputs, failure("%v", err)
		}
		output := commandOutput{Outcome: exited(r.ExitCode)}
		output.Stdout = spend(stdout.String() + printable(r.Stdout))
		output.Stderr = spend(joinLines(stderr.String()+printable(r.Stderr), notices(r)))
		outputs = append(outputs, output)
		if r.TimedOut {
			outputs[len(outputs)-1].Outcome = map[string]any{"type": "timeout"}
			break
		}
	}
	return outputs, Result{}
}
