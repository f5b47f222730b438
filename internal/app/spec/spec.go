// Package spec is the one description of a shell. The program's flags, the server's tenants file
// and the options of the Go, npm and Python packages are all spellings of a [Spec], and [Build]
// turns any of them into a vsh.Config.
//
// To add a setting, give Spec a field, check it in Validate and apply it in Build. Tenants then
// have it. TestEveryFrontEndHasEverySetting, in cmd/vsh, names the spellings that are still missing.
package spec

import (
	"path/filepath"
	"slices"

	"github.com/vsh/vsh/policy"
)

// A Spec says what a shell is given. It is plain data, and its JSON form is the same everywhere.
// The zero Spec is an empty workspace with git, the installed tool packs and the default limits.
type Spec struct {
	// Workspace is a folder of the host. Only a commit writes to it.
	Workspace string `json:"workspace,omitzero"`
	// Dir is where the workspace appears: /workspace by default.
	Dir string `json:"dir,omitzero"`
	// Ignore holds gitignore patterns for what scripts can neither see nor change.
	Ignore []string `json:"ignore,omitzero"`
	// IgnoreFiles are files of the host, such as .gitignore, whose patterns come before those.
	IgnoreFiles []string `json:"ignoreFiles,omitzero"`
	// HideSecrets hides .env, private keys and other credentials. A pattern that starts with ! shows some again.
	HideSecrets bool `json:"hideSecrets,omitzero"`
	// ReadOnly refuses changes to the workspace. /tmp and the home folder stay writable.
	ReadOnly bool `json:"readOnly,omitzero"`
	// Mounts are other folders of the host. Their changes are reviewed and committed too.
	Mounts []Mount `json:"mounts,omitzero"`
	// Env is all that scripts get as variables: nothing comes from the host's environment.
	Env map[string]string `json:"env,omitzero"`

	// History is how many bytes to keep of the latest runs and what they changed, for undoing them.
	History Amount `json:"history,omitzero"`

	Limits  Limits       `json:"limits,omitzero"`
	Policy  policy.Rules `json:"policy,omitzero"`
	Network Network      `json:"network,omitzero"`
	Host    Host         `json:"host,omitzero"`
	Git     Git          `json:"git,omitzero"`

	// Packs are the folders of tool packs, or their URLs in JavaScript. Nil means the installed ones.
	Packs []string `json:"packs,omitzero"`

	// Deterministic makes time virtual, and lets Seed decide all randomness.
	Deterministic bool   `json:"deterministic,omitzero"`
	Seed          uint64 `json:"seed,omitzero"`
}

// A Mount shows the host's folder Source at the absolute Path.
type Mount struct {
	Source   string `json:"source"`
	Path     string `json:"path"`
	ReadOnly bool   `json:"readOnly,omitzero"`
}

// Network says what scripts may reach. With no destination, there is no network.
type Network struct {
	// Allow lists destinations: a domain, *.domain or a URL prefix, each after any methods, as in "GET,HEAD example.com".
	Allow   []string `json:"allow,omitzero"`
	Headers []Header `json:"headers,omitzero"`
	// Push lists, in the same way, the allowed destinations that git may also push to.
	Push []string `json:"push,omitzero"`
}

// Git says what git gets of the host besides the workspace. The program gives it both, unless told not to.
type Git struct {
	// OuterRepository is the workspace's repository where that lies outside it. A commit then writes there too.
	OuterRepository bool `json:"outerRepository,omitzero"`
	// UserSettings are those of the host's user that change what is stored, such as the identity. A deterministic shell gets none.
	UserSettings bool `json:"userSettings,omitzero"`
}

// A Header is added to the requests for a destination, and scripts never see it.
// It has either a Value, or the name of the host's environment variable that holds one.
type Header struct {
	Destination string `json:"destination"`
	Name        string `json:"name"`
	Value       string `json:"value,omitzero"`
	FromEnv     string `json:"fromEnv,omitzero"`
}

// Host says which of the host's programs scripts may run, and what their jail is given.
type Host struct {
	Programs  []string `json:"programs,omitzero"` // names in the host's PATH, or paths
	Folders   []string `json:"folders,omitzero"`  // shown read-only at their own paths
	Network   bool     `json:"network,omitzero"`  // the host's whole network
	Cache     string   `json:"cache,omitzero"`    // a folder in which build caches outlast the shell, one for each workspace
	Memory    Amount   `json:"memory,omitzero"`
	Processes Amount   `json:"processes,omitzero"`
	Disk      Amount   `json:"disk,omitzero"`
}

// IsOffline reports whether no script can reach another machine.
func (s Spec) IsOffline() bool { return len(s.Network.Allow) == 0 && !s.Host.Network }

// RelativeTo returns the Spec with its relative paths starting at dir, as those in a file do.
func (s Spec) RelativeTo(dir string) Spec {
	resolve := func(path *string) {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(dir, *path)
		}
	}
	resolveAll := func(paths *[]string) {
		*paths = slices.Clone(*paths)
		for i := range *paths {
			resolve(&(*paths)[i])
		}
	}
	resolve(&s.Workspace)
	resolve(&s.Host.Cache)
	resolveAll(&s.IgnoreFiles)
	resolveAll(&s.Packs)
	resolveAll(&s.Host.Folders)
	s.Mounts = slices.Clone(s.Mounts)
	for i := range s.Mounts {
		resolve(&s.Mounts[i].Source)
	}
	return s
}
