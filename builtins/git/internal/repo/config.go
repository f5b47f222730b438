package repo

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/gitformat"
)

// A Setting is one value of the configuration.
type Setting struct {
	Key, Value  string // the section and the name in the key are in lower case
	Bare        bool   // it has no "=", which means true
	File, Scope string
	OfHost      bool // it is from the host's user, and has no file in the sandbox
	start, end  int  // in the file
}

// Config is settings in the order read. The last of a key decides.
type Config []Setting

// CanonicalKey lowers the case of the parts of a key in which case does not count.
func CanonicalKey(key string) string {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first < 0 {
		return key
	}
	return strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
}

// Lookup returns the setting of a canonical key.
func (c Config) Lookup(key string) (Setting, bool) {
	for _, s := range slices.Backward(c) {
		if s.Key == key {
			return s, true
		}
	}
	return Setting{}, false
}

// Get returns the value of a canonical key, or "".
func (c Config) Get(key string) string {
	s, _ := c.Lookup(key)
	return s.Value
}

// Bool returns a setting as a truth value.
func (c Config) Bool(key string, fallback bool) bool {
	if s, ok := c.Lookup(key); ok {
		return s.Bare || !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(s.Value))
	}
	return fallback
}

func (s Setting) isSection() bool { return strings.HasSuffix(s.Key, ".") }

// parseConfig returns a file's settings, and its section headers as keys with no name.
func (r *Repo) parseConfig(file, text string) (all Config) {
	settings, badLine := gitformat.ParseConfig(r.Meter, text)
	if badLine > 0 {
		Fatalf("bad config line %d in file %s", badLine, strings.TrimPrefix(file, r.Root+"/"))
	}
	for _, s := range settings {
		all = append(all, Setting{Key: s.Key, Value: s.Value, Bare: s.Bare, File: file, start: s.Start, end: s.End})
	}
	return all
}

// IsKey reports whether key can name a setting.
func IsKey(key string) bool {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	return first > 0 && last < len(key)-1 && strings.Trim(key[:first]+key[last+1:], gitformat.KeyLetters) == "" && key[last+1] >= 'A' && !strings.Contains(key, "\n")
}

func sectionHeader(section string) string {
	if name, sub, ok := strings.Cut(section, "."); ok {
		return "[" + name + ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(sub) + `"]`
	}
	return "[" + section + "]"
}

func lineStart(text string, at int) int { return len(strings.TrimRight(text[:at], " \t")) }

// EditConfig removes the values of a key in a file that drop accepts, and puts values in their place.
func (r *Repo) EditConfig(file, key string, drop func(Setting) bool, values ...string) {
	text, _ := r.ReadAt(file)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	dot, canonical, lines := strings.LastIndexByte(key, '.'), CanonicalKey(key), ""
	for _, value := range values {
		escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(value)
		if strings.ContainsAny(value, "#;\r") || strings.Trim(value, " ") != value {
			escaped = `"` + escaped + `"`
		}
		lines += "\t" + key[dot+1:] + " = " + escaped + "\n"
	}
	all := r.parseConfig(file, text)
	if !slices.ContainsFunc(all, func(s Setting) bool { return s.Key == canonical && drop(s) }) && lines != "" {
		at := -1
		for _, s := range all {
			if s.Key[:strings.LastIndexByte(s.Key, '.')+1] == canonical[:dot+1] {
				at = s.end + strings.IndexByte(text[s.end-1:], '\n')
			}
		}
		if at < 0 {
			at, lines = len(text), sectionHeader(key[:dot])+"\n"+lines
		}
		text, all = text[:at]+lines+text[at:], nil
	}
	for i, s := range slices.Backward(all) {
		if s.Key == canonical && drop(s) {
			if lines == "" && i > 0 && all[i-1].isSection() && strings.TrimSpace(text[all[i-1].end:s.start]) == "" && strings.HasPrefix(text[s.end:]+"[", "[") {
				s.start = all[i-1].start
			}
			text, lines = text[:lineStart(text, s.start)]+lines+text[s.end:], ""
		}
	}
	r.Replace(file, text)
}

// Set gives a key one value in the repository's settings, or with none removes it.
func (r *Repo) Set(key string, value ...string) {
	r.EditConfig(r.Path("config"), key, func(Setting) bool { return true }, value...)
	r.Config = slices.DeleteFunc(r.Config, func(s Setting) bool { return s.Key == CanonicalKey(key) })
	for _, v := range value {
		r.Config = append(r.Config, Setting{Key: CanonicalKey(key), Value: v})
	}
}

// RenameSection renames a section of a file, or with no new name removes it. It reports whether there was one.
func (r *Repo) RenameSection(file, from, to string) (found bool) {
	text, _ := r.ReadAt(file)
	end := len(text)
	for _, s := range slices.Backward(r.parseConfig(file, text)) {
		if s.Key == CanonicalKey(from+".") {
			if found = true; to == "" {
				text = text[:s.start] + text[end:]
			} else {
				text = text[:s.start] + sectionHeader(to) + text[s.end:]
			}
		}
		if s.isSection() {
			end = s.start
		}
	}
	if found {
		r.Replace(file, text)
	}
	return found
}
