package rsync

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

// A rule includes or excludes what its pattern matches. The first rule that matches decides.
type rule struct {
	pattern     *regex.Regexp // of a path from the top of the transfer
	includes    bool
	foldersOnly bool
	perFolder   string // in place of a pattern: each folder's file of this name has patterns to exclude
}

type rules []rule

func readRules(p *proc.Proc, o *proc.Options) (all rules) {
	for _, option := range o.All {
		includes := strings.HasPrefix(option.Name, "include")
		switch option.Name {
		case "include", "exclude":
			all = append(all, newRules(p, "", option.Value, includes)...)
		case "include-from", "exclude-from":
			text, err := p.ReadFile(option.Value)
			if err != nil {
				p.FailStatus = statusFileIO
				p.Fatalf("failed to open %s file %s: %v", strings.TrimSuffix(option.Name, "-from"), option.Value, err)
			}
			all = append(all, rulesOfFile(p, "", text, includes)...)
		case "f":
			all = append(all, filterRules(p, option.Value)...)
		}
	}
	return all
}

func filterRules(p *proc.Proc, text string) rules {
	kind, pattern, _ := strings.Cut(strings.Replace(text, "_", " ", 1), " ")
	if len(kind) < len(text) {
		pattern = text[len(kind)+1:]
	}
	switch kind {
	case "-", "exclude", "+", "include":
		return newRules(p, "", pattern, kind == "+" || kind == "include")
	case ":-", "dir-merge,-":
		if !strings.Contains(pattern, "/") {
			return rules{{perFolder: pattern}}
		}
	}
	p.Unsupported("the filter rule '" + text + "'")
	return nil
}

func rulesOfFile(p *proc.Proc, folder, text string, includes bool) (all rules) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line[0] != '#' && line[0] != ';' {
			all = append(all, newRules(p, folder, line, includes)...)
		}
	}
	return all
}

// newRules compiles a pattern. A leading slash ties it to a folder, which is "" or ends in a slash.
func newRules(p *proc.Proc, folder, pattern string, includes bool) rules {
	if strings.HasPrefix(pattern, "+ ") || strings.HasPrefix(pattern, "- ") {
		includes, pattern = pattern[0] == '+', pattern[2:]
	}
	if dir, ok := strings.CutSuffix(pattern, "/***"); ok && !strings.HasSuffix(dir, "/***") {
		return slices.Concat(newRules(p, folder, dir+"/", includes), newRules(p, folder, dir+"/**", includes))
	}
	pattern, foldersOnly := strings.CutSuffix(pattern, "/")
	start := "(^|/)"
	if rest, anchored := strings.CutPrefix(pattern, "/"); anchored {
		start, pattern = "^"+literal(folder), rest
	} else if rest, ok := strings.CutPrefix(pattern, "**/"); ok { // at the top too
		pattern = rest
	}
	if pattern == "" {
		return nil
	}
	p.Meter.Fit(8 * len(pattern))
	compiled, err := regex.Compile(p.Meter, start+translate(pattern)+"$", regex.Options{Syntax: regex.Extended, Bytes: true})
	if err != nil {
		p.Fatalf("invalid pattern '%s': %v", pattern, err)
	}
	return rules{{pattern: compiled, includes: includes, foldersOnly: foldersOnly}}
}

func literal(text string) string {
	var quoted []byte
	for _, char := range []byte(text) {
		if strings.IndexByte(`\.+*?()|[{^$`, char) >= 0 {
			quoted = append(quoted, '\\')
		}
		quoted = append(quoted, char)
	}
	return string(quoted)
}

// translate writes a pattern as an extended regular expression. Only ** passes a slash.
func translate(pattern string) string {
	if !strings.ContainsAny(pattern, "*?[") { // then a backslash is itself
		return literal(pattern)
	}
	var out strings.Builder
	for pattern != "" {
		taken := 1
		switch class := strings.IndexByte(pattern[min(2, len(pattern)):], ']'); {
		case strings.HasPrefix(pattern, "**"):
			taken = len(pattern) - len(strings.TrimLeft(pattern, "*"))
			out.WriteString(".*")
		case pattern[0] == '*':
			out.WriteString("[^/]*")
		case pattern[0] == '?':
			out.WriteString("[^/]")
		case pattern[0] == '[' && class >= 0:
			taken = class + len("[x]")
			if strings.HasPrefix(pattern[taken-2:], ":]]") {
				taken++
			}
			out.WriteString(strings.Replace(pattern[:taken], "[!", "[^", 1))
		case pattern[0] == '\\' && len(pattern) > 1:
			taken = 2
			out.WriteString(literal(pattern[1:2]))
		default:
			out.WriteString(literal(pattern[:1]))
		}
		pattern = pattern[taken:]
	}
	return out.String()
}

// within returns the rules for what is in a folder. Its own patterns come before those of the folders above.
func (all rules) within(p *proc.Proc, source, name string) rules {
	for i := len(all) - 1; i >= 0; i-- {
		if all[i].perFolder == "" {
			continue
		}
		if text, err := p.ReadFile(proc.JoinPath(source, all[i].perFolder)); err == nil {
			all = slices.Concat(all[:i+1], rulesOfFile(p, name, text, false), all[i+1:])
		}
	}
	return all
}

func (all rules) exclude(name string, isDir bool) bool {
	for _, r := range all {
		if r.pattern != nil && (isDir || !r.foldersOnly) && r.pattern.MatchString(name) {
			return !r.includes
		}
	}
	return false
}
