package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// A prefix is an entry of an allow or block list.
type prefix struct {
	text, name string
	words      []string
	subtasks   bool // it ended in :*, so its last word also stands for those such as test:unit
}

// anyName is the key of the entries whose name ends in a star.
const anyName = "*"

func parsePrefixes(list string, entries []string) (map[string][]prefix, error) {
	byName := map[string][]prefix{}
	for _, entry := range entries {
		if strings.TrimSpace(entry) == "" {
			return nil, fmt.Errorf("%s has an empty entry", list)
		}
		words, err := ruleWords(entry)
		if err != nil {
			return nil, fmt.Errorf("%s: %q: %w", list, entry, err)
		}
		name := path.Clean(words[0])
		if dir := path.Dir(name); dir == "/bin" || dir == "/usr/bin" {
			name = path.Base(name)
		} else if strings.Contains(words[0], "/") && dir == "." {
			name = "./" + name
		}
		key := path.Base(name)
		if strings.HasSuffix(name, "*") {
			key = anyName
		}
		subtasks := strings.HasSuffix(strings.TrimRight(entry, ` )'"`), ":*")
		byName[key] = append(byName[key], prefix{strings.Join(words, " "), name, words[1:], subtasks})
	}
	return byName, nil
}

// entriesFor returns the entries of a list that could match a command.
func entriesFor(list map[string][]prefix, c Command) []prefix {
	entries := list[path.Base(c.Name)]
	for _, entry := range list[anyName] {
		if matchesWord(path.Base(entry.name), path.Base(c.Name)) || matchesWord(entry.name, c.Name) {
			entries = append(slices.Clip(entries), entry)
		}
	}
	return entries
}

// matches reports whether an argument is the entry's word at i.
func (p prefix) matches(i int, arg string) bool {
	isLast := i == len(p.words)-1
	return matchesWord(p.words[i], arg) || isLast && p.subtasks && strings.HasPrefix(arg, p.words[i]+":")
}

// starts is the strict match, for allowing. A file called ls is not the command ls.
func (p prefix) starts(c Command) bool {
	if strings.Contains(p.name, "/") != strings.Contains(c.Name, "/") || !matchesWord(path.Clean(p.name), path.Clean(c.Name)) {
		return false
	}
	for i, arg := range c.Args[:min(len(p.words), len(c.Args))] {
		if !p.matches(i, arg) {
			return false
		}
	}
	return len(c.Args) >= len(p.words) || c.Partial
}

// occursIn is the broad match, for blocking: the entry's options are anywhere among the
// command's, and its other words are the command's first operands.
func (p prefix) occursIn(c Command) bool {
	rest, afterOption := c.Args, false
	afterStar := false
	for i, word := range p.words {
		if word == "*" {
			afterStar = true
			continue
		}
		if isOption(word) {
			if !hasOption(c, strings.TrimSuffix(word, "*")) && !slices.ContainsFunc(c.Args, func(arg string) bool { return p.matches(i, arg) }) {
				return false
			}
			continue
		}
		for ; len(rest) > 0 && !p.matches(i, rest[0]); rest = rest[1:] {
			if !isOption(rest[0]) && !afterOption && !afterStar { // after an option, it may be that option's value
				return false
			}
			afterOption = isOption(rest[0]) && !strings.Contains(rest[0], "=")
		}
		if len(rest) == 0 {
			return false
		}
		rest, afterOption, afterStar = rest[1:], false, false
	}
	return true
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

func hasOption(c Command, option string) bool {
	switch {
	case slices.Contains(c.Args, option):
		return true
	case len(option) < 2:
		return false
	case c.Name == "find": // its options are words, not clusters of letters
		return false
	case option == "--force" || option == "--recursive":
		return hasLetter(c, rune(option[2]))
	case option[1] == '-':
		return hasLongOption(c, option)
	}
	return !strings.ContainsFunc(option[1:], func(letter rune) bool { return !hasLetter(c, letter) })
}

// hasLongOption also finds an option that is abbreviated, or has a value.
func hasLongOption(c Command, option string) bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return len(name) > 2 && strings.HasPrefix(option, name) && !strings.Contains(option, "=")
	})
}

func hasLetter(c Command, letter rune) bool {
	letters, long := string(letter), ""
	switch {
	case letter == 'f':
		long = "--force"
	case (letter == 'r' || letter == 'R') && (c.Name == "rm" || c.Name == "cp"):
		letters, long = "rR", "--recursive"
	case letter == 'r' || letter == 'R':
		long = "--recursive"
	case letter == 'i' && c.Name == "sed":
		long = "--in-place"
	}
	return hasLongOption(c, long) || slices.ContainsFunc(c.Args, func(arg string) bool {
		return isOption(arg) && arg[1] != '-' && strings.ContainsAny(arg, letters)
	})
}
