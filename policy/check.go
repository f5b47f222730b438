package policy

import (
	"slices"
	"strings"
)

// A Command is a program or a builtin, with its arguments.
type Command struct {
	Name string // what it really is, or the path of a file that is not a standard command
	Args []string
	// Partial says that more words follow, which are not known until the script runs.
	// Such a command is refused only for what is known of it.
	Partial bool
}

func (c Command) String() string {
	if len(c.Args) == 0 {
		return c.Name
	}
	return c.Name + " " + strings.Join(c.Args, " ")
}

// Judges reports whether the policy can refuse any command.
func (p *Policy) Judges() bool {
	return slices.ContainsFunc(p.all(), func(l *layer) bool {
		return l.hasAllowList() || len(l.block)+len(l.blockPatterns)+len(l.tiers) > 0
	})
}

func (l *layer) hasAllowList() bool { return l.Allow != nil || l.AllowPatterns != nil }

// CheckText returns why a script is refused for its text, or nil.
func (p *Policy) CheckText(script string) *Refusal {
	text := subject{text: script}
	for _, l := range p.all() {
		if found := firstMatch(l.blockText, &text); found != nil {
			return p.Refuse(script, Blocked, found.String())
		}
	}
	return nil
}

// Check returns why a command is refused, or nil.
func (p *Policy) Check(c Command) *Refusal {
	for _, l := range p.all() {
		if kind, rule := l.judge(c); kind != "" {
			return p.Refuse(c.String(), kind, rule)
		}
	}
	return nil
}

func (l *layer) judge(c Command) (kind Kind, rule string) {
	var line subject
	if len(l.allowPatterns)+len(l.blockPatterns) > 0 {
		line.text = c.String()
	}
	script, isScript := c.script()
	if entry := l.blockEntry(c); entry != "" {
		return Blocked, entry
	} else if isScript && l.blockEntry(script) != "" {
		return Blocked, l.blockEntry(script)
	}
	for _, pattern := range l.blockPatterns {
		if !(c.Partial && pattern.needsEnd) && pattern.matches(&line) {
			return Blocked, pattern.String()
		}
	}
	if reason := l.tiers.refuses(c, l.highest); reason != "" {
		return AboveTier, reason
	}
	if l.hasAllowList() && !l.allows(c, &line) && !(isScript && l.allows(script, &subject{text: script.String()})) {
		return NotAllowed, ""
	}
	return "", ""
}

func (l *layer) blockEntry(c Command) string {
	for _, entry := range entriesFor(l.block, c) {
		if entry.occursIn(c) {
			return entry.text
		}
	}
	return ""
}

func (l *layer) allows(c Command, line *subject) bool {
	if isHarmless(c.Name) && len(l.allow)+len(l.allowPatterns) > 0 {
		return true
	}
	return slices.ContainsFunc(entriesFor(l.allow, c), func(entry prefix) bool { return entry.starts(c) }) ||
		slices.ContainsFunc(l.allowPatterns, func(p *pattern) bool { return p.matches(line) || c.Partial && p.couldStartWith(line.text+" ") })
}

// script returns the shell script that c runs: ./build starts as bash ./build, or as env bash ./build.
// Rules may name it, since each command in it is judged as well.
func (c Command) script() (Command, bool) {
	name, args := c.Name, c.Args
	if name == "env" && len(args) > 0 {
		name, args = args[0], args[1:]
	}
	if name != "bash" && name != "sh" || len(args) == 0 || !strings.Contains(args[0], "/") {
		return c, false
	}
	return Command{args[0], args[1:], c.Partial}, true
}

// isHarmless reports whether a builtin touches only the shell's state, or runs commands that are judged in their turn.
func isHarmless(name string) bool {
	switch name {
	case ".", ":", "[", "alias", "break", "builtin", "caller", "cd", "command", "continue", "declare", "dirs", "eval", "exec", "exit",
		"export", "false", "getopts", "hash", "jobs", "let", "local", "mapfile", "popd", "pushd", "pwd", "read", "readarray", "readonly",
		"return", "set", "shift", "shopt", "source", "test", "trap", "true", "type", "typeset", "umask", "unalias", "unset", "wait":
		return true
	}
	return false
}
