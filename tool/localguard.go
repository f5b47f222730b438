package tool

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A plan is a command that the local-agent dialect has admitted.
type plan struct {
	cwd      string
	expected []string // absolute
	hints    []pathHint
	warnings []warning
}

type pathHint struct {
	Path  string `json:"absolutePath"`
	Token string `json:"token"`
}

const maxHints = 20

func (p *plan) warn(code, message, path string) {
	p.warnings = append(p.warnings, warning{code, message, "warning", path})
}

// permits checks the settings that switch a tool off.
func (a *localAgent) permits(commandPolicy, mode string) error {
	if a.caller.ID = newUUID(); commandPolicy == "disabled" {
		return fmt.Errorf("%s is disabled by command policy", a.caller.Tool)
	} else if slices.Index(policyModes(), mode) > slices.Index(policyModes(), a.maxMode) {
		return fmt.Errorf("Policy mode %s exceeds GPT_FS_MCP_MAX_POLICY_MODE=%s", mode, a.maxMode)
	}
	return nil
}

// admit checks a command's folder, and the paths that its text and its caller name. These
// checks give an early and clear answer; what holds the rules is the filesystem.
func (a *localAgent) admit(commandPolicy, command, cwd string, expected []string) (*plan, error) {
	if err := a.permits(commandPolicy, "operate"); err != nil {
		return nil, err
	}
	p := &plan{cwd: a.virtualPath(a.config.Dir, cwd), hints: []pathHint{}, warnings: []warning{}}
	guarded := commandPolicy == "workspace_guarded"
	if a.caller.Cwd = p.cwd; guarded || within(p.cwd, a.config.Dir) || !a.isFolder(p.cwd) {
		if err := a.checkProfile(p.cwd, "operate"); err != nil {
			return nil, err
		}
	}
	if !a.isFolder(p.cwd) {
		return nil, fmt.Errorf("cwd is not a directory: %s", cwd)
	}
	hints := a.pathHints(p.cwd, command)
	for _, name := range expected {
		if isWindowsPath(cwd) {
			name = strings.ReplaceAll(name, `\`, "/")
		}
		p.expected = append(p.expected, a.virtualPath(p.cwd, name))
		hints = append(hints, pathHint{a.virtualPath(p.cwd, name), name})
	}
	for _, hint := range hints {
		err := a.checkPath(hint.Path, "operate")
		if err != nil && guarded {
			return nil, err
		} else if len(p.hints) == maxHints || slices.ContainsFunc(p.hints, func(h pathHint) bool { return h.Path == hint.Path }) {
			continue
		}
		if p.hints = append(p.hints, pathHint{a.redact(hint.Path), a.redact(hint.Token)}); err != nil {
			p.warn("path_outside_profiles", a.redact(err.Error()), a.redact(hint.Path))
		} else if isSensitive(hint.Path) {
			p.warn("sensitive_path", "The command names a file that may hold secrets", a.redact(hint.Path))
		}
	}
	return p, nil
}

func (a *localAgent) checkProfile(name, mode string) error {
	var nearest *profile
	for i, p := range a.profiles {
		if within(name, p.Root) && (nearest == nil || len(p.Root) > len(nearest.Root)) {
			nearest = &a.profiles[i]
		}
	}
	if nearest == nil {
		return fmt.Errorf("Path is outside configured workspace profiles: %s", name)
	} else if nearest.Modes != nil && !slices.Contains(nearest.Modes, mode) {
		return fmt.Errorf("Workspace profile %s does not allow policy mode %s: %s", nearest.Name, mode, name)
	}
	return nil
}

func (a *localAgent) checkPath(name, mode string) error {
	if err := a.checkProfile(name, mode); err != nil {
		return err
	} else if _, err := a.sh.FS().Stat(name); errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("Path is blocked by sensitive path guards: %s", name)
	}
	return nil
}

func isSensitive(name string) bool {
	name = name[strings.LastIndexByte(name, '/')+1:]
	return name == ".env" || strings.HasPrefix(name, ".env.") ||
		strings.Contains(name, ".") && (strings.Contains(name, "secret") || strings.Contains(name, "token") || strings.Contains(name, "credential"))
}

var (
	commandWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|'[^']*'|[^\s"';|&<>()=` + "`]+") })
	// An absolute path is told from a pattern such as /x/p by its first folder.
	systemPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^/(?:$|(?:etc|home|Users|root|var|opt|mnt|srv|tmp|proc|sys|private|Volumes)(?:/|$))`)
	})
	mutative = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^|[;&|(\n])\s*(?:rm|rmdir|mkdir|md|del|erase|Out-File|(?:Set|Add|Clear)-Content|(?:Remove|New|Move|Copy|Rename)-Item)\s`)
	})
)

func (a *localAgent) pathHints(cwd, command string) (hints []pathHint) {
	const most = 1000
	top, _, _ := strings.Cut(a.config.Dir[1:], "/")
	for _, word := range commandWords().FindAllString(command, most) {
		token := strings.Trim(word, `"'`)
		isBare := !strings.ContainsAny(token, " $*?\\\n")
		if isWindowsPath(token) || within(token, "/"+top) || systemPath().MatchString(token) && (token != "/" || word == "/") ||
			within(token, "..") || strings.HasPrefix(token, "./") || isBare && isSensitive(token) && !strings.Contains(token, "://") {
			hints = append(hints, pathHint{a.virtualPath(cwd, token), token})
		}
	}
	return hints
}

// looksMutative knows commands by name. Redirections and all else show in what a run changes.
func looksMutative(command string) bool { return mutative().MatchString(command) }
