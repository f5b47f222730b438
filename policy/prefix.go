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
}

func parsePrefixes(list string, entries []string) (map[string][]prefix, error) {
	byName := map[string][]prefix{}
	for _, entry := range entries {
		words := strings.Fields(entry)
		if len(words) == 0 {
			return nil, fmt.Errorf("%s has an empty entry", list)
		}
		name := path.Clean(words[0])
		if dir := path.Dir(name); dir == "/bin" || dir == "/usr/bin" {
			name = path.Base(name)
		} else if strings.Contains(words[0], "/") && dir == "." {
			name = "./" + name
		}
		byName[path.Base(name)] = append(byName[path.Base(name)], prefix{strings.Join(words, " "), name, words[1:]})
	}
	return byName, nil
}

// starts is the strict match, for allowing. A file called ls is not the command ls.
func (p prefix) starts(c Command) bool {
	if strings.Contains(p.name, "/") != strings.Contains(c.Name, "/") || path.Clean(p.name) != path.Clean(c.Name) {
		return false
	}
	n := min(len(p.words), len(c.Args))
	return slices.Equal(p.words[:n], c.Args[:n]) && (n == len(p.words) || c.Partial)
}

// occursIn is the broad match, for blocking: the entry's options are anywhere among the
// command's, and its other words are the command's first operands.
func (p prefix) occursIn(c Command) bool {
	rest, afterOption := c.Args, false
	for _, word := range p.words {
		if isOption(word) {
			if !hasOption(c, word) {
				return false
			}
			continue
		}
		for ; len(rest) > 0 && rest[0] != word; rest = rest[1:] {
			if !isOption(rest[0]) && !afterOption { // after an option, it may be that option's value
				return false
			}
			afterOption = isOption(rest[0]) && !strings.Contains(rest[0], "=")
		}
		if len(rest) == 0 {
			return false
		}
		rest, afterOption = rest[1:], false
	}
	return true
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

func hasOption(c Command, option string) bool {
	switch {
	case slices.Contains(c.Args, option):
		return true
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
