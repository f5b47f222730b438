package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vsh/vsh/builtins/search/internal/linesearch"
	"github.com/vsh/vsh/internal/text/regex"
)

func (r *ripper) compile() {
	p, o, q := r.p, r.o, &r.query
	patterns, ok := takePatterns(p, o, func(text string) []string { return []string{text} })
	if !ok {
		rgFatal(p, "error: The following required arguments were not provided:\n    <PATTERN>\n\nFor more information try --help")
	}
	options := regex.Options{Syntax: regex.Rust, Multiline: true, DotAll: o.Has("U") && o.Has("multiline-dotall"), Word: o.Last("w", "x") == "w",
		Whole: o.Last("w", "x") == "x", Bytes: o.Has("no-unicode"), Unicode: !o.Has("no-unicode"), Lines: !o.Has("U", "null-data"), CRLF: o.Has("crlf")}
	for i := 0; i < len(patterns) && o.Has("f"); i++ {
		patterns[i] = strings.TrimSuffix(patterns[i], "\r")
	}
	if len(patterns) == 1 && strings.HasPrefix(patterns[0], "(?-u)") {
		options.Bytes = true
	}
	if o.Has("F") {
		options.Syntax = regex.Fixed
	} else if o.Has("P", "auto-hybrid-regex") || o.Choice("engine", "--engine", "default", "default", "pcre2", "auto") != "default" {
		options.Syntax = regex.Perl
	}
	mode := o.Last("i", "s", "S")
	options.IgnoreCase = mode == "i" || mode == "S" && !slices.ContainsFunc(patterns, func(pattern string) bool { return hasCapital(pattern, o.Has("F")) })
	var err error
	switch q.Pattern, err = regex.CompileAny(p.Meter, patterns, options); {
	case err == regex.ErrNewline, options.Lines && o.Has("F") && strings.Contains(strings.Join(patterns, ""), "\n"):
		rgFatal(p, "%v\n\nConsider enabling multiline mode with the --multiline flag (or -U for short).\n"+
			"When multiline mode is enabled, new line characters can be matched.", regex.ErrNewline)
	case err == regex.ErrLookAround || err == regex.ErrBackReference:
		rgFatal(p, "regex parse error:\n    %s\nerror: %v\n\nConsider enabling PCRE2 with the --pcre2 flag, which can handle backreferences\nand look-around.", strings.Join(patterns, "|"), err)
	case err != nil:
		rgFatal(p, "regex parse error:\n    %s\nerror: %v", strings.Join(patterns, "|"), err)
	}
	if q.Multiline = o.Has("U") && q.Pattern.SpansLines(); q.Multiline && q.Report == linesearch.LineCount && !q.Invert {
		q.Report = linesearch.MatchCount
	}
	if q.ByRecord = !options.Lines; o.Has("r") {
		q.Replacement = linesearch.ParseTemplate(p.Meter, o.Value("r", ""), q.Pattern.Names())
	}
}

// hasCapital reports whether a pattern has a capital that stands for itself.
func hasCapital(pattern string, fixed bool) bool {
	for pattern != "" {
		r, size := utf8.DecodeRuneInString(pattern)
		switch start := pattern[:min(3, len(pattern))]; {
		case unicode.IsUpper(r):
			return true
		case fixed:
		case start == `\p{` || start == `\P{` || start == `\x{`:
			size = cmp.Or(strings.IndexByte(pattern, '}')+1, len(pattern))
		case start == "(?P":
			size = cmp.Or(strings.IndexByte(pattern, '>')+1, len(pattern))
		case r == '\\':
			size = min(2, len(pattern))
		}
		pattern = pattern[size:]
	}
	return false
}
