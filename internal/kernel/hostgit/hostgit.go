// Package hostgit reads the files that tell the host's own git what to do. Its paths have slashes.
package hostgit

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitformat"
)

// Places says where the host's git looks for the settings that are not a repository's.
type Places struct {
	System, Global []string // the weakest first
	Home           string
	UserDir        string // the user's folder for git, which has "ignore" and "attributes"
}

// Find returns the places, by this process's environment.
func Find() Places {
	home, _ := os.UserHomeDir() // without one, there are no such files
	home = filepath.ToSlash(cmp.Or(os.Getenv("HOME"), home))
	p := Places{Home: home, UserDir: filepath.ToSlash(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config")) + "/git"}
	p.Global = []string{p.UserDir + "/config", home + "/.gitconfig"}
	if file, isSet := os.LookupEnv("GIT_CONFIG_GLOBAL"); isSet {
		p.Global = []string{filepath.ToSlash(file)}
	}
	p.System = systemFiles()
	return p
}

// systemFiles has those of the usual builds of git, as only git itself knows its own.
func systemFiles() []string {
	if off := strings.ToLower(os.Getenv("GIT_CONFIG_NOSYSTEM")); off != "" && off != "0" && off != "false" {
		return nil
	}
	if file, isSet := os.LookupEnv("GIT_CONFIG_SYSTEM"); isSet {
		return []string{filepath.ToSlash(file)}
	}
	switch runtime.GOOS {
	case "windows":
		return []string{filepath.ToSlash(os.Getenv("ProgramFiles")) + "/Git/etc/gitconfig"}
	case "darwin":
		return []string{"/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig"}
	}
	return []string{"/etc/gitconfig"}
}

// A User is the places, with a copy of every file that they may lead to.
type User struct {
	Places
	Files map[string]string
}

// ReadUser copies the user's settings, and the files of patterns that they name.
func ReadUser() (*User, error) {
	u := &User{Places: Find(), Files: map[string]string{}}
	read := func(file string) string {
		u.Files[file] = Files{}.Read(file)
		return u.Files[file]
	}
	read(u.UserDir + "/ignore")
	read(u.UserDir + "/attributes")
	includes := gitformat.Includes{Read: read, Home: u.Home, Always: true}
	fault := gitformat.Try(func() {
		for _, file := range append(u.System, u.Global...) {
			for _, s := range includes.Expand(budget.Unlimited(), file) {
				if s.Key == "core.excludesfile" || s.Key == "core.attributesfile" {
					read(includes.Path(s.Value, u.Home))
				}
			}
		}
	})
	if fault != "" {
		return nil, fault
	}
	return u, nil
}

// Files is the host's filesystem. What cannot be read is taken for absent, as git takes it.
type Files struct{}

// LongestFile is how much of a file Read returns.
const LongestFile = 1 << 20

// Read returns the start of the regular file that a path leads to, or "".
func (Files) Read(name string) string {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, LongestFile))
	return string(data)
}

// Mode describes a file, or a symlink itself.
func (Files) Mode(name string) (mode fs.FileMode, exists bool) {
	info, err := os.Lstat(name)
	if err != nil {
		return 0, false
	}
	return info.Mode(), true
}

// Readlink returns the target of a symlink, or "".
func (Files) Readlink(name string) string {
	target, _ := os.Readlink(name)
	return filepath.ToSlash(target)
}

// List returns the types of a folder's entries, by name.
func (Files) List(dir string) map[string]fs.FileMode {
	entries, _ := os.ReadDir(dir)
	types := make(map[string]fs.FileMode, len(entries))
	for _, e := range entries {
		types[e.Name()] = e.Type()
	}
	return types
}
