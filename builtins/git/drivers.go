package git

import (
	"strings"

	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/internal/text/regex"
)

// headingPatterns returns what git's built-in driver for a language takes for the first line of
// a function. As in diff.NAME.xfuncname, the first pattern that matches decides, one that starts
// with "!" rules the line out, and the heading is the first group if there is one.
func headingPatterns(driver string) (patterns []string, ignoreCase bool) {
	const (
		blank = `[[:blank:]]`
		start = `^` + blank + `*`
		name  = `[A-Za-z_][A-Za-z0-9_]*`
	)
	switch driver {
	case "ada":
		return []string{
			`!(^|` + blank + `)(is` + blank + `+new|renames|is` + blank + `+separate)(` + blank + `|$)`,
			`!` + start + `with` + blank,
			start + `((function|procedure|package|protected|task)` + blank + `.*)`,
		}, true
	case "bash":
		parentheses := blank + `*\(` + blank + `*\)`
		return []string{
			start + `(function` + blank + `+` + name + `(` + parentheses + `|` + blank + `)` + blank + `*(\{|\(\(?|\[\[))`,
			start + `(` + name + parentheses + `)`,
		}, false
	case "bibtex":
		return []string{`(@[A-Za-z]+` + blank + `*\{?` + blank + `*[^[:blank:]"@',\#}{~%]*)`}, false
	case "cpp":
		return []string{`!` + start + name + `:[[:space:]]*($|/[/*])`, `^(::[[:space:]]*[A-Za-z_].*|[A-Za-z_].*)`}, false
	case "csharp":
		typed := `[][<>@.~_[:alnum:]]+` + blank + `+`
		method := `((abstract|async|internal|new|override|private|protected|public|sealed|static|unsafe|virtual)` + blank + `+)*`
		return []string{
			`!` + start + `(case|catch|do|else|for|if|instanceof|new|return|switch|throw|using|while)`,
			start + `(` + method + typed + `[<>@._[:alnum:]]+` + blank + `*\(.*\))` + blank + `*$`,
			start + `(((internal|new|override|private|protected|public|sealed|static|unsafe|virtual)` + blank + `+)*` +
				typed + `[@._[:alnum:]]+)` + blank + `*$`,
			start + `(((abstract|internal|new|partial|private|protected|public|sealed|static|unsafe)` + blank + `+)*` +
				`(class|enum|interface|record|struct)` + blank + `.*)`,
			start + `(namespace` + blank + `.*)`,
		}, false
	case "css":
		return []string{`![:;][[:space:]]*$`, `^[.#:@[]?[_a-z0-9].*`}, true
	case "dts":
		return []string{`![;=]`, start + `((/` + blank + `*\{|&?[A-Za-z_]).*)`}, false
	case "elixir":
		return []string{start + `((def|defp|defimpl|defmacro|defmodule|defprotocol|test)` + blank + `.*)`}, false
	case "fortran":
		return []string{
			`!^[C*]`, `!` + start + `!`, `!` + start + `MODULE` + blank + `+PROCEDURE` + blank,
			start + `((END` + blank + `+)?(BLOCK` + blank + `+DATA|MODULE|PROGRAM|([^!'"[:blank:]]+` + blank + `+)*(FUNCTION|SUBROUTINE))` +
				blank + `+[A-Z].*)`,
		}, true
	case "fountain":
		return []string{`^((\.[^.]|(est|ext|i/e|int|int\.?/ext)[. ]).*)`}, true
	case "golang":
		return []string{start + `(func.*)`, start + `(type` + blank + `.*(interface|struct)` + blank + `*(\{` + blank + `*)?)`}, false
	case "html":
		return []string{start + `(<[Hh][1-6](` + blank + `.*)?>.*)`}, false
	case "java":
		return []string{
			`!` + start + `(case|catch|do|for|if|instanceof|new|return|switch|throw|while)`,
			start + `(([a-z]+` + blank + `+)*(class|enum|interface)` + blank + `+[A-Za-z][A-Za-z0-9_$]*` + blank + `.*)`,
			start + `(([A-Za-z_<>&][][?&<>.,A-Za-z0-9_]*` + blank + `+)+` + name + blank + `*\([^;]*)$`,
		}, false
	case "kotlin":
		return []string{start + `(([a-z]+` + blank + `+)*(class|fun|interface).*)`}, false
	case "markdown":
		return []string{`^ {0,3}#{1,6}` + blank + `.*`}, false
	case "matlab":
		return []string{`^[[:space:]]*((classdef|function)[[:space:]].*)`, `^(%%%?[[:space:]].*|##[[:space:]].*)`}, false
	case "objc":
		return []string{
			`!` + start + `(case|do|else|for|if|return|switch|while)`,
			start + `([-+]` + blank + `*\(` + blank + `*[A-Za-z_][A-Za-z0-9_*[:blank:]]*\)` + blank + `*[A-Za-z_].*)`,
			start + `((` + name + blank + `+)+` + name + blank + `*\([^;]*)$`,
			`^(@(implementation|interface|protocol)` + blank + `.*)`,
		}, false
	case "pascal":
		return []string{
			`^(((class` + blank + `+)?(function|procedure)|constructor|destructor|finalization|implementation|initialization|interface).*)`,
			`^(.*=` + blank + `*(class|record).*)`,
		}, false
	case "perl":
		rest := `[[:alnum:]_':]+` + blank + `*`
		end := `(\{` + blank + `*)?(#.*)?`
		return []string{
			`^package .*`,
			`^sub ` + rest + `(\([^)]*\)` + blank + `*)?(:[^;#]*)?` + end + `$`,
			`^(AUTOLOAD|BEGIN|CHECK|DESTROY|END|INIT|UNITCHECK)` + blank + `*` + end + `$`,
			`^=head[0-9] .*`,
		}, false
	case "php":
		return []string{
			start + `(((abstract|final|private|protected|public|static)` + blank + `+)*function.*)`,
			start + `((((abstract|final)` + blank + `+)?class|enum|interface|trait).*)`,
		}, false
	case "python":
		return []string{start + `((class|def|async` + blank + `+def)` + blank + `.*)`}, false
	case "ruby":
		return []string{start + `((class|def|module)` + blank + `.*)`}, false
	case "rust":
		return []string{start + `((pub(\([^)]+\))?` + blank + `+)?((async|const|unsafe|extern` + blank + `+"[^"]+")` + blank + `+)?` +
			`(enum|fn|impl|macro_rules!|mod|struct|trait|union)[<[:blank:]][^;]*)$`}, false
	case "scheme":
		return []string{start + `(\(((define|def(class|const|method|proto|record|rules|struct|syntax|alias)?)[-*/[:blank:]]|` +
			`(class|library|module|struct)[*+[:blank:]]).*)`}, false
	case "tex":
		return []string{`^(\\((sub)*section|chapter|part)\*?\{.*)`}, false
	}
	return nil, false
}

// A headingFinder returns the heading that a line gives, and whether it starts a function at all.
type headingFinder func(line string) (string, bool)

// headingsIn returns the finder for a file, by the driver that its attributes name.
func (g *git) headingsIn(path string) headingFinder {
	driver := g.Attribute(path, "diff")
	if known := g.headings[driver]; known != nil {
		return known
	}
	if g.headings == nil {
		g.headings = map[string]headingFinder{}
	}
	options := regex.Options{Syntax: regex.Extended}
	var patterns []string
	patterns, options.IgnoreCase = headingPatterns(driver)
	if own := g.Config.Get("diff." + driver + ".xfuncname"); own != "" {
		patterns, options = strings.Split(own, "\n"), regex.Options{Syntax: regex.Extended}
	} else if own := g.Config.Get("diff." + driver + ".funcname"); own != "" {
		patterns, options = strings.Split(own, "\n"), regex.Options{Syntax: regex.Basic}
	}
	g.Keep(func() { g.headings[driver] = g.newHeadingFinder(patterns, options) })
	return g.headings[driver]
}

func (g *git) newHeadingFinder(patterns []string, options regex.Options) headingFinder {
	if patterns == nil {
		return func(line string) (string, bool) { return line, diff.StartsFunction(line) }
	}
	var compiled []*regex.Regexp
	for _, pattern := range patterns {
		compiled = append(compiled, g.compile([]string{strings.TrimPrefix(pattern, "!")}, options))
	}
	return func(line string) (string, bool) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		for i, re := range compiled {
			match := re.Groups(regex.Bytes(line), 0, nil)
			switch {
			case match == nil:
				continue
			case strings.HasPrefix(patterns[i], "!"):
				return "", false
			case len(match) > 2 && match[2] >= 0:
				return line[match[2]:match[3]], true
			}
			return line[match[0]:match[1]], true
		}
		return "", false
	}
}

func (find headingFinder) starts(line string) bool {
	_, ok := find(line)
	return ok
}

func (find headingFinder) text(line string) string {
	heading, _ := find(line)
	return heading
}
