package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// shellTools are the names that other agents' settings give their shell.
var shellTools = []string{"Bash", "Shell", "ShellTool", "run_shell_command"}

// ruleWords returns the words of an entry of an allow or block list, in any of its spellings:
// git push, git push *, git push:*, Bash(git push:*) or run_shell_command(git push).
// It refuses an entry that no command could match.
func ruleWords(entry string) ([]string, error) {
	text := strings.TrimFunc(entry, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	text, err := withoutTool(unquote(text))
	if err != nil {
		return nil, err
	}
	words, err := splitWords(strings.TrimSuffix(unquote(text), ":*"))
	if err != nil {
		return nil, err
	}
	for len(words) > 1 && words[len(words)-1] == "*" {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return nil, errors.New("it is empty")
	}
	return words, checkName(words[0])
}

func unquote(text string) string {
	for _, quote := range []string{`'`, `"`, "`"} {
		inner, opened := strings.CutPrefix(text, quote)
		inner, closed := strings.CutSuffix(inner, quote)
		if opened && closed && !strings.Contains(inner, quote) {
			return inner
		}
	}
	return text
}

func withoutTool(text string) (string, error) {
	tool, rest, isCall := strings.Cut(text, "(")
	tool = strings.TrimSpace(tool)
	isShell := slices.ContainsFunc(shellTools, func(name string) bool { return name == tool || isCall && strings.EqualFold(name, tool) })
	command, closed := strings.CutSuffix(rest, ")")
	switch {
	case isShell && (!isCall || strings.TrimSpace(command) == "*"):
		return "", errors.New("it names the whole shell; name a command, or give an empty allow list to permit none")
	case isShell && !closed:
		return "", fmt.Errorf("it should read %s(COMMAND)", tool)
	case isShell:
		return strings.TrimSpace(command), nil
	case isCall && !strings.Contains(tool, " "):
		return "", fmt.Errorf("%s is not a shell; to protect files use an ignore pattern", tool)
	}
	return text, nil
}

// splitWords takes off quotes as a shell would. A rule is one command, so it has none of a shell's operators.
func splitWords(text string) (words []string, err error) {
	var word strings.Builder
	var quote rune
	inWord := false
	for i, r := range text + " " {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(r)
		case r == '\'' || r == '"':
			quote, inWord = r, true
		case strings.ContainsRune("|&;<>()\n", r):
			return nil, fmt.Errorf("a rule is about one command, so %q can match nothing; give each command as a rule, "+
				"or match the script's text with blockText", r)
		case r == ',' && (len(words) == 0 || strings.HasPrefix(text[i+1:], " ")):
			return nil, errors.New("it is a list; give each command as a rule of its own")
		case !unicode.IsSpace(r):
			word.WriteRune(r)
			inWord = true
		case inWord:
			words = append(words, word.String())
			word.Reset()
			inWord = false
		}
	}
	if quote != 0 {
		return nil, errors.New("a quote is not closed")
	}
	return words, nil
}

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("it is empty")
	case strings.HasPrefix(name, "^") || strings.Contains(name, `\`) || strings.Contains(name, ".*"):
		return errors.New("it is a regular expression; those go in allowPatterns and blockPatterns")
	case strings.Trim(name, "*") == "" || strings.Contains(strings.TrimSuffix(name, "*"), "*"):
		return errors.New("it must start with the name of a command; for a wider rule use allowPatterns or blockPatterns")
	case name[0] == '-' || strings.ContainsAny(name, "=$"):
		return errors.New("it must start with the name of a command")
	}
	return nil
}

// matchesWord reports whether an argument is a rule's word, in which a star stands for any text.
func matchesWord(word, arg string) bool {
	first, rest, hasStar := strings.Cut(word, "*")
	if !hasStar {
		return word == arg
	}
	arg, ok := strings.CutPrefix(arg, first)
	parts := strings.Split(rest, "*")
	for _, part := range parts[:len(parts)-1] {
		var found bool
		_, arg, found = strings.Cut(arg, part)
		ok = ok && found
	}
	return ok && strings.HasSuffix(arg, parts[len(parts)-1])
}
