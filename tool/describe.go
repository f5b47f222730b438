package tool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vsh/vsh"
)

// expectedCommands are what models try first, beyond GNU's utilities.
const expectedCommands = "git rg jq apply_patch curl python3 pip node npm make perl sqlite3 gcc go cargo java docker apt sudo ssh"

// describe says what this very shell has. Clients cut a description at about 2,000 characters.
func (s *Set) describe() string {
	c := s.config
	lines := []string{
		"Run a bash 5.2 script in a sandbox. " + s.describeWorkspace(),
		"The folder, variables, functions and jobs (`cmd &`) last from call to call; `set -eu` and pipefail do not. Standard input is empty.",
		s.describeCommands(),
	}
	for _, m := range c.Mounts {
		if !strings.HasPrefix(m.Path, "/usr/") { // there it only supports a tool
			lines = append(lines, fmt.Sprintf("Another folder is at %s.", m.Path))
		}
	}
	limits := fmt.Sprintf("Output past %d bytes is cut, and kept whole in a file that the result names.", s.outputLimit())
	if timeout := cmp.Or(c.Limits.Timeout, vsh.DefaultLimits().Timeout); timeout > 0 {
		limits = fmt.Sprintf("A call ends after %g s. %s", timeout.Seconds(), limits)
	}
	lines = append(lines, limits)
	lines = append(lines, c.Policy.Describe()...)
	if c.HideSecrets {
		lines = append(lines, "Files that hold secrets, such as .env and private keys, are hidden. You can create one where none exists.")
	}
	if len(c.Ignore) > 0 {
		const mostListed = 40 // an ignore file may have hundreds
		lines = append(lines, "These paths are hidden: "+strings.Join(c.Ignore[max(0, len(c.Ignore)-mostListed):], " "))
	}
	return strings.Join(lines, "\n")
}

func (s *Set) describeWorkspace() string {
	text := "The workspace is " + s.config.Dir
	if other := s.workingOtherPath(); other != "" {
		text += ", which is also at " + other
	}
	text += "; no other file of the user's machine is here. "
	switch {
	case s.isReadOnly():
		return text + "It is read-only; /tmp is writable."
	case s.config.WriteThrough:
		return text + "Changes reach the real folder after each call."
	}
	return text + "Changes stay pending until they are committed, and only this server's tools see them, so read and edit with those."
}

// workingOtherPath returns the first of the workspace's other paths, if the shell could put it there.
func (s *Set) workingOtherPath() string {
	if len(s.config.OtherPaths) == 0 {
		return ""
	}
	other := s.config.OtherPaths[0]
	if !s.isSameFolder(other, s.config.Dir) {
		return ""
	}
	return other
}

func (s *Set) describeCommands() string {
	names := strings.Fields(expectedCommands)
	for _, name := range slices.Sorted(maps.Keys(s.config.Commands)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	var present, absent []string
	for _, name := range names {
		if _, err := s.sh.FS().Stat("/usr/bin/" + name); err == nil {
			present = append(present, name)
		} else {
			absent = append(absent, name)
		}
	}
	text := "There are GNU's utilities, such as grep, sed, awk, find, diff and tar, and also: " + strings.Join(present, " ") +
		" (`ls /usr/bin` lists all).\nThere is no " + strings.Join(absent, ", ")
	if !s.mayReachOthers() {
		text += ", and no network"
	}
	return text + "."
}

// mayReachOthers reports whether a script might reach another machine. No standard command can.
func (s *Set) mayReachOthers() bool {
	return !s.options.Offline && len(s.config.Commands)+len(s.config.Loaders) > 0
}
