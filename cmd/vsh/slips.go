package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// ruleFlags restrict a script. One that ends up among its arguments must not be void in silence.
func ruleFlags() []string {
	return []string{"ignore", "ignore-file", "hide-secrets", "read-only", "allow", "block", "role"}
}

// checkSlips refuses a command line whose rules would not hold as they were typed. Args are all its words.
func (s *settings) checkSlips(args []string) error {
	operands := s.flags.Args()
	if len(operands) == 0 || s.flags.ArgsLenAtDash() >= 0 { // after --, the operands are meant
		return nil
	}
	if pattern, ok := lastPattern(args[:len(args)-len(operands)]); ok && looksExpanded(pattern, operands) {
		return fmt.Errorf("--ignore %s is followed by %s, which would be run as a script; "+
			"put a pattern in quotes, and give --ignore before each, or put -- before the script", pattern, operands[0])
	}
	for _, word := range operands[1:] {
		if flag := s.flagNamedBy(word); flag != nil && slices.Contains(ruleFlags(), flag.Name) {
			return fmt.Errorf("--%s comes after %s, so it would go to the script and not hold; "+
				"move it before, or put -- before the script if it is the script's own", flag.Name, operands[0])
		}
	}
	return nil
}

// lateFlags returns vsh's flags that are among the script's arguments. A script may well have a --json of its own.
func (s *settings) lateFlags() (names []string) {
	if s.flags.NArg() == 0 || s.flags.ArgsLenAtDash() >= 0 {
		return nil
	}
	for _, word := range s.flags.Args()[1:] {
		if flag := s.flagNamedBy(word); flag != nil && flag.Name != "version" {
			names = append(names, "--"+flag.Name)
		}
	}
	return names
}

func (s *settings) flagNamedBy(word string) *pflag.Flag {
	name, isLong := strings.CutPrefix(word, "--")
	if !isLong {
		return nil
	}
	name, _, _ = strings.Cut(name, "=")
	return s.flags.Lookup(name)
}

// lastPattern returns the value of an --ignore that the flags end with.
func lastPattern(flags []string) (string, bool) {
	if n := len(flags); n >= 2 && flags[n-2] == "--ignore" {
		return flags[n-1], true
	}
	return "", false
}

// looksExpanded reports whether the host's shell has probably made a pattern and the operands out of one word,
// or the user has listed several patterns.
func looksExpanded(pattern string, operands []string) bool {
	first := operands[0]
	if slices.Contains(operands[1:], "-c") || slices.Contains(operands[1:], "--command") {
		return true
	}
	if strings.ContainsAny(pattern, "*?") {
		return strings.ContainsAny(first, "*?")
	}
	if strings.HasSuffix(first, ".sh") || strings.HasSuffix(first, ".bash") {
		return strings.HasSuffix(pattern, ".sh")
	}
	const leastInCommon = 3
	n := min(len(pattern), len(first), leastInCommon)
	return pattern[:n] == first[:n] || pattern[len(pattern)-n:] == first[len(first)-n:]
}
