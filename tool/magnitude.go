package tool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

// MagnitudeSettings say which of Magnitude's agents has the shell.
type MagnitudeSettings struct {
	Role string `json:"role"` // one of policy.Roles; builder by default
}

// sessionDir is $M.
const sessionDir = "/session"

// Magnitude returns the tool shell of Magnitude. ShellTags finds its calls in a model's text.
func Magnitude(o Options, settings MagnitudeSettings) (*Set, error) {
	s, err := newStandIn(o)
	if err != nil {
		return nil, err
	}
	c := s.config
	c.Dir, c.Limits.Timeout = cmp.Or(c.Dir, "/workspace"), cmp.Or(c.Limits.Timeout, 10*time.Second)
	c.Env = slices.Concat([]string{"NO_COLOR=1", "PROJECT_ROOT=" + c.Dir, "M=" + sessionDir}, c.Env)
	c.Mounts = slices.Clone(c.Mounts)
	for i := range c.Mounts {
		c.Mounts[i].ReadOnly = true
	}
	if c.Mounts = append(c.Mounts, vfs.Mount{Path: sessionDir}); !within(vfs.Home, c.Dir) {
		c.Mounts = append(c.Mounts, vfs.Mount{Path: vfs.Home, ReadOnly: true})
	}
	if err := s.start(policy.Rules{Role: cmp.Or(settings.Role, "builder")}); err != nil {
		return nil, err
	}
	define(s, Tool{Name: "shell", Risk: "high", Description: s.about("$M and /tmp are for scratch files. Of git, only status, log, diff, show, " +
		"rev-parse and listing branches may run. Commands that change infrastructure, databases or the system are refused.")}, s.magnitudeShell)
	return s, nil
}

func (s *Set) magnitudeShell(ctx context.Context, args commandArgs) Result {
	limit := cmp.Or(s.config.Limits.Output, 10<<20)
	room := limit
	stdout, stderr := &head{room: &room}, &head{room: &room}
	r, err := s.run(ctx, args.Command, vsh.Stdout(stdout), vsh.Stderr(stderr))
	if err != nil {
		return failure("<error>%s</error>", escapeXML(err.Error()))
	} else if r.Refusal != nil {
		return failure("<permission_rejected>\n  <reason>%s</reason>\n  Do not look for a way round this; tell the user what you need.\n</permission_rejected>",
			escapeXML(r.Refusal.Error()))
	}
	errors := joinLines(stderr.String(), notices(r))
	if r.TimedOut {
		errors = "Command timed out"
	} else if stdout.cut || stderr.cut {
		errors = joinLines(errors, fmt.Sprintf("vsh: output after the first %d bytes was dropped\n", limit))
	}
	return Result{Text: fmt.Sprintf("<shell>\n  <stdout>%s</stdout>\n  <stderr>%s</stderr>\n  <exitCode>%d</exitCode>\n</shell>",
		escapeXML(stdout.String()), escapeXML(errors), r.ExitCode)}
}

// escapeXML leaves newlines and quotes readable, which encoding/xml does not.
func escapeXML(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '&':
			out.WriteString("&amp;")
		case r == '<':
			out.WriteString("&lt;")
		case r == '>':
			out.WriteString("&gt;")
		case r == '\r':
			out.WriteString("&#13;")
		case r < ' ' && r != '\n' && r != '\t', r == 0xfffe, r == 0xffff: // XML has no way to write these
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// ShellTags returns the commands that a model has written between <shell> and </shell>. They are
// taken as they stand, without decoding entities. An unclosed tag, or a quoted result, is no command.
func ShellTags(text string) (commands []string) {
	for {
		before, after, closed := strings.Cut(text, "</shell>")
		if !closed {
			return commands
		}
		if start := strings.LastIndex(before, "<shell>"); start >= 0 {
			if command := strings.TrimSpace(before[start+len("<shell>"):]); command != "" && !strings.HasPrefix(command, "<stdout>") {
				commands = append(commands, command)
			}
		}
		text = after
	}
}
