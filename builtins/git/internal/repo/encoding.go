package repo

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/vsh/vsh/internal/kernel/budget"
)

func squash(name string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToUpper(name))
}

// findEncoding knows UTF-16, UTF-32 and the encodings of one byte a character. The tables of the others are large.
func findEncoding(name string) encoding.Encoding {
	switch name = squash(name); name {
	case "UTF16", "UTF16LEBOM":
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case "UTF16BEBOM":
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	case "UTF16LE":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "UTF16BE":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case "UTF32":
		return utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM)
	case "UTF32LE":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case "UTF32BE":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	}
	plain := strings.NewReplacer("LATIN1", "ISO88591", "LATIN2", "ISO88592", "WINDOWSCODEPAGE", "CP", "IBMCODEPAGE", "CP",
		"WINDOWS", "CP", "IBM", "CP").Replace
	for _, candidate := range charmap.All {
		if table, ok := candidate.(*charmap.Charmap); ok && plain(squash(table.String())) == plain(name) {
			return table
		}
	}
	return nil
}

// encodingOf returns a file's working-tree-encoding, or nil if it is stored as it is.
func (r *Repo) encodingOf(path string) (name string, e encoding.Encoding) {
	name = r.Attribute(path, "working-tree-encoding")
	if name == "" || name == "unset" || squash(name) == "UTF8" {
		return name, nil
	}
	e = findEncoding(name)
	if e == nil {
		Fatalf("%s: the working-tree-encoding %s is not supported in vsh", path, name)
	}
	return name, e
}

// decode returns a file's text in UTF-8. If it is not in its encoding, it comes back as it is, with the reason.
func (r *Repo) decode(path, text string) (decoded, fault string) {
	name, e := r.encodingOf(path)
	if e == nil || text == "" {
		return text, ""
	}
	r.Meter.Reserve(budget.Times(len(text), 4))
	hasMark := strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") || strings.HasPrefix(text, "\x00\x00\xfe\xff")
	switch plain := squash(name); {
	case (plain == "UTF16" || plain == "UTF32") && !hasMark:
		return text, "BOM is required in '" + path + "' if encoded as " + name
	case strings.HasPrefix(plain, "UTF") && strings.HasSuffix(plain, "E") && hasMark:
		return text, "BOM is prohibited in '" + path + "' if encoded as " + name
	}
	decoded, err := e.NewDecoder().String(text)
	mayBeReplacements := strings.Count(text, "\xfd\xff") + strings.Count(text, "\xff\xfd")
	if err != nil || strings.Count(decoded, "\ufffd") > mayBeReplacements {
		return text, "failed to encode '" + path + "' from " + name + " to UTF-8"
	}
	return decoded, ""
}

func (r *Repo) encode(path, text string) string {
	name, e := r.encodingOf(path)
	if e == nil || text == "" {
		return text
	}
	r.Meter.Reserve(budget.Times(len(text), 4))
	encoded, err := e.NewEncoder().String(text)
	if err != nil { // git leaves it as it is stored, too
		_, _ = r.Stderr.WriteString("error: failed to encode '" + path + "' from UTF-8 to " + name + "\n")
		return text
	}
	return encoded
}
