package policy

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Tier says how much harm a command can do.
type Tier string

// The tiers. A command that no class names is Standard.
const (
	ReadOnly  Tier = "read-only"
	Standard  Tier = "standard"
	Forbidden Tier = "forbidden"
)

// A Class puts commands in a tier. Of several that match, the first decides.
type Class struct {
	Tier     Tier   `json:"tier"`
	Commands string `json:"commands"` // names, with spaces between
	// Args is a regular expression for the arguments, if they matter. Each has a space before
	// and after it, and white space within one is shown as _.
	Args   string `json:"args,omitempty"`
	Reason string `json:"reason,omitempty"` // given when the class is refused
}

// Roles returns the highest tier that each role may run. A ReadOnly role also gets a read-only workspace.
func Roles() map[string]Tier {
	return map[string]Tier{"explorer": ReadOnly, "planner": ReadOnly, "reviewer": ReadOnly, "builder": Standard, "debugger": Standard, "lead": Standard}
}

type tierTable map[string][]class

type class struct {
	Class
	args *regexp.Regexp
}

var defaultTable = sync.OnceValues(func() (tierTable, error) { return newTable(DefaultTiers()) })

func compileTiers(role string, classes []Class) (tierTable, error) {
	switch {
	case role != "" && Roles()[role] == "":
		return nil, fmt.Errorf("%q is not a role; the roles are %s", role, strings.Join(slices.Sorted(maps.Keys(Roles())), ", "))
	case role != "" && classes == nil:
		return defaultTable()
	case role != "" && len(classes) == 0:
		return nil, fmt.Errorf("the role %q has an empty list of tiers", role)
	}
	return newTable(classes)
}

func newTable(classes []Class) (tierTable, error) {
	table := tierTable{}
	for _, c := range classes {
		args, err := regexp.Compile(c.Args)
		switch {
		case err != nil:
			return nil, fmt.Errorf("tiers: %w", err)
		case c.Tier != ReadOnly && c.Tier != Standard && c.Tier != Forbidden:
			return nil, fmt.Errorf("tiers: %q is not read-only, standard or forbidden", c.Tier)
		case strings.TrimSpace(c.Commands) == "":
			return nil, fmt.Errorf("tiers: a %s class names no commands", c.Tier)
		}
		for name := range strings.FieldsSeq(c.Commands) {
			table[name] = append(table[name], class{c, args})
		}
	}
	return table, nil
}

// refuses returns why a command is above a tier, or "".
func (t tierTable) refuses(c Command, highest Tier) string {
	if len(t) == 0 {
		return ""
	}
	switch found := t.classify(c); {
	case found.Tier == Forbidden && found.Reason != "":
		return found.Reason
	case found.Tier == Forbidden:
		return "the command is forbidden"
	case found.Tier == Standard && highest == ReadOnly:
		return "this role may run only read-only commands"
	}
	return ""
}

func (t tierTable) classify(c Command) Class {
	args := ""
	for _, class := range t[path.Base(c.Name)] {
		if class.Args != "" && args == "" {
			if c.Partial && !slices.ContainsFunc(c.Args, func(arg string) bool { return !isOption(arg) }) {
				return Class{} // too little is known yet
			}
			args = spaced(c.Args)
		}
		// A file cannot become harmless by taking the name of a command.
		if (class.Tier == Forbidden || !strings.Contains(c.Name, "/")) && (class.Args == "" || class.args.MatchString(args)) {
			return class.Class
		}
	}
	if isHarmless(c.Name) {
		return Class{Tier: ReadOnly}
	}
	return Class{Tier: Standard}
}

func spaced(args []string) string {
	text := []byte{' '}
	for _, arg := range args {
		if arg == "" {
			arg = "_"
		}
		for _, c := range []byte(arg) {
			if c <= ' ' {
				c = '_'
			}
			text = append(text, c)
		}
		text = append(text, ' ')
	}
	return string(text)
}
