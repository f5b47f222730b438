package search

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// readTests turns the pattern and options into what each result of fd has to pass.
func (f *finder) readTests() {
	o := f.o
	patterns := append([]string{o.Arg(0, "")}, o.Values("and")...)
	syntax := o.Last("g", "F", "regex")
	fold := o.Last("i", "s") == "i" ||
		!o.Has("s") && !slices.ContainsFunc(patterns, func(pattern string) bool { return hasCapital(pattern, syntax == "F" || syntax == "g") })
	for _, pattern := range patterns {
		f.tests = append(f.tests, f.patternTest(pattern, syntax, fold))
	}
	if o.Has("e") {
		f.tests = append(f.tests, extensionTest(o.Values("e")))
	}
	if o.Has("t") {
		f.tests = append(f.tests, f.typeTest(o.Values("t")))
	}
	for _, size := range o.Values("S") {
		f.addInfoTest(f.sizeTest(size))
	}
	if o.Has("changed-within") {
		limit := f.moment(o.Value("changed-within", ""))
		f.addInfoTest(func(info *vfs.Info) bool { return info.ModTime().After(limit) })
	}
	if o.Has("changed-before") {
		limit := f.moment(o.Value("changed-before", ""))
		f.addInfoTest(func(info *vfs.Info) bool { return info.ModTime().Before(limit) })
	}
}

func (f *finder) addInfoTest(test func(*vfs.Info) bool) {
	f.tests = append(f.tests, func(n *proc.Node, _ string) bool {
		info, err := n.Info()
		return err == nil && test(info)
	})
}

func (f *finder) patternTest(pattern, syntax string, fold bool) func(*proc.Node, string) bool {
	wholePath := f.o.Has("p")
	if info, err := f.p.FS.Stat(pattern); err == nil && info.IsDir() && strings.Contains(pattern, "/") && !wholePath {
		f.fatalf("The search pattern '%[1]s' contains a path-separation character ('/') and will not lead to any search results.\n\n"+
			"To list all in that folder, use: fd . '%[1]s'\nTo match whole paths, use: fd --full-path '%[1]s'", pattern)
	}
	options := regex.Options{Syntax: regex.Rust, IgnoreCase: fold, DotAll: true, Unicode: true}
	switch syntax {
	case "g":
		return f.globTest(pattern, fold)
	case "F":
		options.Syntax = regex.Fixed
	}
	re, err := regex.Compile(f.p.Meter, pattern, options)
	if err != nil {
		f.fatalf("regex parse error: %v\n\nFor a glob, use --glob; for plain text, --fixed-strings.", err)
	}
	return func(n *proc.Node, absolute string) bool {
		if wholePath {
			return re.MatchString(absolute)
		}
		return re.MatchString(n.Name)
	}
}

func extensionTest(extensions []string) func(*proc.Node, string) bool {
	return func(n *proc.Node, _ string) bool {
		return slices.ContainsFunc(extensions, func(extension string) bool {
			suffix := "." + strings.ToLower(strings.TrimLeft(extension, "."))
			return len(n.Name) > len(suffix) && strings.HasSuffix(strings.ToLower(n.Name), suffix)
		})
	}
}

func (f *finder) typeTest(names []string) func(*proc.Node, string) bool {
	letters := map[string]byte{"file": 'f', "directory": 'd', "dir": 'd', "symlink": 'l', "pipe": 'p', "socket": 's', "executable": 'x', "empty": 'e'}
	var anyOf, allOf []byte
	for _, name := range names {
		letter := letters[name]
		if len(name) == 1 && strings.Contains("fdlpsxe", name) {
			letter = name[0]
		}
		switch letter {
		case 0:
			f.p.FailStatus = 2
			f.p.Usagef("invalid value '%s' for --type", name)
		case 'x':
			anyOf = append(anyOf, 'f')
			allOf = append(allOf, letter)
		case 'e':
			allOf = append(allOf, letter)
		default:
			anyOf = append(anyOf, letter)
		}
	}
	return func(n *proc.Node, _ string) bool {
		is := func(letter byte) bool { return f.isOfType(n, letter) }
		isNot := func(letter byte) bool { return !is(letter) }
		return (anyOf == nil || slices.ContainsFunc(anyOf, is)) && !slices.ContainsFunc(allOf, isNot)
	}
}

// cutNumber splits "10ki" into 10 and "ki".
func cutNumber(text string) (n int64, unit string, ok bool) {
	unit = strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(text[:len(text)-len(unit)], 10, 32)
	return n, strings.TrimSpace(unit), err == nil
}

func (f *finder) sizeTest(text string) func(*vfs.Info) bool {
	units := map[string]int64{"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}
	n, unit, ok := cutNumber(strings.TrimLeft(text, "+-"))
	scale := units[strings.TrimSuffix(strings.ToLower(unit), "b")]
	if !ok || unit == "" || scale == 0 {
		f.p.FailStatus = 2
		f.p.Usagef("'%s' is not a valid size constraint", text)
	}
	return func(info *vfs.Info) bool {
		over := info.Size() - n*scale
		return info.IsRegular() && (over == 0 || over > 0 && text[0] == '+' || over < 0 && text[0] == '-')
	}
}

// moment reads how long ago something was, or else a date.
func (f *finder) moment(text string) time.Time {
	const day = 86400
	spellings := map[string]int64{"s sec second": 1, "m min minute": 60, "h hr hour": 3600, "d day": day, "w week": 7 * day,
		"M month": 30.44 * day, "y year": 365.25 * day}
	now := f.p.Now().In(datetime.Zone(f.p.Getenv("TZ")))
	n, unit, isCount := cutNumber(text)
	for names, seconds := range spellings {
		for name := range strings.FieldsSeq(names) {
			if isCount && (unit == name || len(name) > 1 && unit == name+"s") {
				return time.Unix(now.Unix()-n*seconds, int64(now.Nanosecond()))
			}
		}
	}
	date, ok := datetime.Parse(text, now)
	if !ok || !strings.ContainsAny(text, "-@") {
		f.fatalf("'%s' is not a valid date or duration. See 'fd --help'.", text)
	}
	return date
}
