package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/policy"
)

// A patchOperation is what an apply_patch_call asks for: one file's part of a patch.
type patchOperation struct{ Type, Path, Diff string }

// patch returns the operation as the apply_patch command reads it.
func (o patchOperation) patch() (string, error) {
	verb := map[string]string{"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}[o.Type]
	switch {
	case verb == "":
		return "", fmt.Errorf("%.40q is not create_file, update_file or delete_file", o.Type)
	case o.Path == "" || o.Path != strings.TrimSpace(o.Path) || strings.ContainsAny(o.Path, "\r\n"):
		return "", errors.New("operation.path must name a file, on one line")
	case len(o.Diff) > maxArguments:
		return "", fmt.Errorf("the diff is %d bytes, and the limit is %d", len(o.Diff), maxArguments)
	case strings.Contains(o.Path+o.Diff, "\x00"):
		return "", errors.New("the operation must not hold a NUL character")
	}
	body := strings.TrimSuffix(strings.TrimRight(o.Diff, "\n"), "*** End Patch")
	for line := range strings.Lines(body) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "*** ") && strings.Contains(line, " File: ") {
			return "", errors.New("the diff must be of the one file that operation.path names")
		}
	}
	return joinLines("*** Begin Patch", "*** "+verb+" File: "+o.Path, body, "*** End Patch"), nil
}

// applyPatch answers an apply_patch_call. Such a call names no environment, so it is the local one.
func (h *OpenAI) applyPatch(ctx context.Context, call openAICall) object {
	s := h.local
	result := s.inTurn(ctx, policy.Caller{Tool: "apply_patch", ID: call.CallID}, func(ctx context.Context) Result {
		if call.Operation.Path != "" {
			call.Operation.Path = s.virtualPath("", call.Operation.Path)
		}
		patch, err := call.Operation.patch()
		if err != nil {
			return failure("%v", err)
		}
		r, err := s.run(ctx, "apply_patch "+quote.Single(patch), vsh.Merged())
		if err != nil {
			return failure("%v", err)
		}
		return Result{Text: joinLines(printable(r.Stdout), notices(r)), IsError: r.ExitCode != 0 || len(r.Conflicts) > 0}
	})
	reply := call.reply()
	reply["output"] = result.Text
	reply["status"] = "completed"
	if result.IsError {
		reply["status"] = "failed"
	}
	return reply
}
