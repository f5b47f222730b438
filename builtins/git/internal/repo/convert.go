package repo

import (
	"cmp"
	"strings"
)

// A file's attributes may make what is stored differ from what the work tree has. On the way in
// it passes its filter, its encoding, its line ends and its $Id$, and on the way out the reverse.

// ToStore converts a file of the work tree for the repository.
func (r *Repo) ToStore(path, text string) string {
	if r.usesLFS(path) {
		text = lfsPointerOf(r.Meter, text)
	}
	text, _ = r.decode(path, text) // it can be compared even so; Prepare refuses to store it
	text = r.lineEndsToStore(path, text)
	return r.withIdent(path, text, "$Id$")
}

// Prepare comes before a file of the work tree is stored. It refuses one that could not be
// written back, and keeps the content that a pointer of Git LFS stands for.
func (r *Repo) Prepare(path, text string) {
	if r.usesLFS(path) {
		r.keepLarge(path, text)
	} else if _, fault := r.decode(path, text); fault != "" {
		Fatalf("%s", fault)
	}
}

func (r *Repo) needsPreparing(path string) bool {
	_, encoding := r.encodingOf(path)
	return encoding != nil || r.usesLFS(path)
}

func (r *Repo) mayConvert(path string) bool {
	return r.needsPreparing(path) || r.lineEnds(path).converts || r.Attribute(path, "ident") == "set"
}

// ToDisk converts the other way.
func (r *Repo) ToDisk(path, text string) string {
	if strings.Contains(text, "$Id") {
		text = r.withIdent(path, text, "$Id: "+Hash("blob", text).String()+" $")
	}
	text = r.lineEndsToDisk(path, text)
	text = r.encode(path, text)
	if r.usesLFS(path) {
		text = r.lfsContent(path, text)
	}
	return text
}

// Renormalize returns stored content with the line ends that its attributes now ask for.
func (r *Repo) Renormalize(path, text string) string {
	rule := r.lineEnds(path)
	if !rule.converts || rule.onlyText && LooksBinary(text) {
		return text
	}
	r.Meter.Reserve(len(text))
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// usesLFS reports whether a path has the filter of Git LFS. Any other would run a program of the
// host's, and without it the wrong content would be stored.
func (r *Repo) usesLFS(path string) bool {
	filter := r.Attribute(path, "filter")
	if filter == "" || filter == "set" || filter == "unset" {
		return false
	}
	isConfigured, doesNothing := false, true
	for _, step := range []string{"clean", "smudge", "process"} {
		s, isSet := r.Config.Lookup("filter." + filter + "." + step)
		isConfigured = isConfigured || isSet
		doesNothing = doesNothing && (s.Value == "" || s.Value == "cat")
	}
	if doesNothing && (isConfigured || r.given.Host != nil) { // the host's settings may define it, unless they were read
		return false
	}
	if filter != "lfs" {
		Fatalf("%s: the content filter '%s' is not supported in vsh", path, filter)
	}
	return true
}

// A lineEndRule is what becomes of a file's line ends.
type lineEndRule struct {
	converts bool // they are LF in the repository
	onlyText bool // unless it looks binary
	crlf     bool // they are CRLF in the work tree
}

func (r *Repo) lineEnds(path string) lineEndRule {
	text := cmp.Or(r.Attribute(path, "text"), r.Attribute(path, "crlf")) // its older name
	eol := r.Attribute(path, "eol")
	if text == "input" {
		eol = cmp.Or(eol, "lf")
	}
	onInput := r.Config.Get("core.autocrlf") == "input"
	bothWays := !onInput && r.Config.Bool("core.autocrlf", false)
	return lineEndRule{
		converts: text != "unset" && (text != "" || eol != "" || bothWays || onInput),
		onlyText: text == "auto" || text == "" && eol == "",
		crlf:     eol == "crlf" || eol == "" && (bothWays || !onInput && r.Config.Get("core.eol") == "crlf"),
	}
}

// LooksBinary reports whether line ends are left alone where they are converted only in text.
func LooksBinary(text string) bool {
	return strings.Contains(text, "\x00") || strings.Count(text, "\r") != strings.Count(text, "\r\n")
}

func (r *Repo) lineEndsToStore(path, text string) string {
	if !strings.Contains(text, "\r\n") {
		return text
	}
	if r.lineEnds(path).onlyText && !r.Renormalizes && r.isStagedWithCRLF(path) {
		return text
	}
	return r.Renormalize(path, text)
}

func (r *Repo) isStagedWithCRLF(path string) bool {
	staged := r.Index().Files.Get(path)
	if !staged.IsFile() || staged.Intent || !r.mayRead(staged.ID) {
		return false
	}
	o, _ := r.readStored(staged.ID)
	return strings.Contains(o.Data, "\r\n")
}

func (r *Repo) lineEndsToDisk(path, text string) string {
	rule := r.lineEnds(path)
	if !rule.converts || !rule.crlf || rule.onlyText && strings.ContainsAny(text, "\r\x00") {
		return text
	}
	r.Meter.Reserve(3 * len(text))
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

// ChangesLineEnds says what a round trip through the repository would make of a file's line ends,
// such as "CRLF" into "LF", or returns "".
func (r *Repo) ChangesLineEnds(path string) (from, to string) {
	if !r.lineEnds(path).converts || r.usesLFS(path) {
		return "", ""
	}
	r.Scope(func() {
		text, _ := r.ReadAt(r.Full(path))
		text, _ = r.decode(path, text)
		switch after := r.lineEndsToDisk(path, r.lineEndsToStore(path, text)); {
		case len(after) < len(text):
			from, to = "CRLF", "LF"
		case len(after) > len(text):
			from, to = "LF", "CRLF"
		}
	})
	return from, to
}

// withIdent replaces each $Id$ or $Id: … $ of a file that has the attribute ident.
func (r *Repo) withIdent(path, text, ident string) string {
	if !strings.Contains(text, "$Id") || r.Attribute(path, "ident") != "set" {
		return text
	}
	r.Meter.Reserve(len(text) + strings.Count(text, "$Id")*len(ident))
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$Id")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		end := strings.IndexAny(after, "$\n")
		if end < 0 || after[end] != '$' || end > 0 && after[0] != ':' {
			out.WriteString("$Id")
			text = after
			continue
		}
		out.WriteString(ident)
		text = after[end+1:]
	}
}
