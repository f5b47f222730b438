package tool

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/app/jsonc"
	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/policy"
)

type localSettings struct {
	shellPolicy, processPolicy string
	maxMode                    string
	timeout                    time.Duration
	maxOutput                  int
	journal                    string
	profiles                   []profile
}

type profile struct {
	Name        string   `json:"name"`
	Root        string   `json:"rootPath"`
	Modes       []string `json:"allowedPolicyModes"`
	SecretGlobs []string `json:"secretDenyGlobs"`
}

func policyModes() []string { return []string{"observe", "diagnose", "edit", "operate", "destructive"} }

// readLocalSettings also takes the workspace from the first profile, if o has none.
func readLocalSettings(o *Options) (s localSettings, err error) {
	get := func(name string) string {
		if o.Getenv == nil {
			return ""
		}
		return strings.TrimSpace(o.Getenv("GPT_FS_MCP_" + name))
	}
	choice := func(name string, choices ...string) string { // the last is the default
		value := cmp.Or(get(name), choices[len(choices)-1])
		if !slices.Contains(choices, value) {
			err = errors.Join(err, fmt.Errorf("GPT_FS_MCP_%s must be one of: %s", name, strings.Join(choices, ", ")))
		}
		return value
	}
	number := func(name string, otherwise int) int {
		n, parseErr := strconv.ParseInt(get(name), 10, 32)
		if get(name) == "" {
			return otherwise
		} else if parseErr != nil || n <= 0 {
			err = errors.Join(err, fmt.Errorf("GPT_FS_MCP_%s must be a whole number above 0", name))
		}
		return int(n)
	}
	s.shellPolicy = choice("SHELL_POLICY", "disabled", "workspace_guarded", "full")
	s.processPolicy = choice("PROCESS_POLICY", "disabled", "workspace_guarded", "full")
	s.maxMode, s.maxOutput = choice("MAX_POLICY_MODE", policyModes()...), number("MAX_OUTPUT_BYTES", cmp.Or(o.Shell.Limits.Output, 200_000))
	s.timeout = cmp.Or(time.Duration(number("SHELL_TIMEOUT_MS", 0))*time.Millisecond, o.Shell.Limits.Timeout, 2*time.Minute)
	if s.journal = get("JOURNAL_PATH"); s.journal == "" && o.Getenv != nil && !o.Shell.Policy.Journals() {
		s.journal = filepath.Join("data", "journal.jsonl")
	}
	if text := get("WORKSPACE_PROFILES_JSON"); text != "" {
		if decodeErr := jsonc.Decode([]byte(text), &s.profiles); decodeErr != nil {
			return s, fmt.Errorf("GPT_FS_MCP_WORKSPACE_PROFILES_JSON: %w", decodeErr)
		} else if len(s.profiles) == 0 || slices.ContainsFunc(s.profiles, func(p profile) bool { return p.Root == "" }) {
			return s, errors.New("GPT_FS_MCP_WORKSPACE_PROFILES_JSON needs one or more profiles, each with a rootPath")
		}
		if root := s.profiles[0].Root; o.Path == "" && o.Shell.Workspace == nil {
			o.Path = root
		} else if isWindowsPath(root) && !isWindowsPath(o.Path) && filepath.Separator == '/' {
			o.Shell.Dir = cmp.Or(o.Shell.Dir, unixPath(root))
		}
	}
	return s, err
}

// placeProfiles gives the profiles virtual roots, and hides their secrets if the workspace is guarded.
func (a *localAgent) placeProfiles() error {
	c := a.config
	if c.Dir = cmp.Or(c.Dir, "/workspace"); a.profiles == nil {
		a.profiles = []profile{{Name: "workspace", Root: c.Dir}}
	}
	for i := range a.profiles {
		p := &a.profiles[i]
		if p.Root = a.virtualPath(c.Dir, p.Root); !within(p.Root, c.Dir) {
			return fmt.Errorf("the profile %q is outside the workspace %s; give a workspace that holds all the profiles", p.Name, c.Dir)
		}
		if p.SecretGlobs == nil {
			p.SecretGlobs = []string{"**/.env", "**/.env.local", "**/*secret*", "**/*token*", "**/*credential*"}
			for _, stage := range []string{"development", "production", "test"} {
				p.SecretGlobs = append(p.SecretGlobs, "**/.env."+stage, "**/.env."+stage+".local")
			}
		}
		for _, glob := range p.SecretGlobs {
			if a.shellPolicy == "workspace_guarded" || a.processPolicy == "workspace_guarded" {
				c.Ignore = append(slices.Clip(c.Ignore), path.Join("/", gitignore.Escape(p.Root[len(c.Dir):]), anywhere(glob)))
			}
		}
	}
	return nil
}

// anywhere makes a pattern without a slash match at every depth, as it would on a line of its own.
func anywhere(glob string) string {
	if strings.Contains(glob, "/") {
		return glob
	}
	return "**/" + glob
}

// openJournal hides the file from scripts if it lies in the workspace.
func (a *localAgent) openJournal() (*policy.Journal, error) {
	if a.journal == "" {
		return nil, nil
	}
	name, err := filepath.Abs(a.journal)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(name), 0o777)
	}
	var journal *policy.Journal
	if err == nil {
		journal, err = policy.OpenJournal(name)
	}
	if err != nil {
		return nil, fmt.Errorf("GPT_FS_MCP_JOURNAL_PATH: %w", err)
	}
	if c, virtual := a.config, a.virtualPath("/", name); a.options.Path != "" && within(virtual, c.Dir) {
		c.Ignore = append(slices.Clip(c.Ignore), gitignore.Escape(virtual[len(c.Dir):]))
	}
	a.cleanup = append(a.cleanup, journal.Close)
	return journal, nil
}
