package filetype

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// textSize is how much is looked at to tell the encoding and the line ends.
const textSize = 64 << 10

// decode returns data as text, or no name if it is none.
func decode(data header) (text, name, encoding string) {
	text = string(data)
	if little := data.has(0, "\xff\xfe"); little || data.has(0, "\xfe\xff") {
		read := data.big16
		if name, encoding = "Unicode text, UTF-16, big-endian", "utf-16be"; little {
			read, name, encoding = data.little16, "Unicode text, UTF-16, little-endian", "utf-16le"
		}
		var units []uint16
		for i := 2; i+1 < len(data); i += 2 {
			units = append(units, uint16(read(i)))
		}
		text = string(utf16.Decode(units))
	}
	whole := []byte(text)
	for i := 0; i < utf8.UTFMax-1 && len(data) == textSize && !utf8.Valid(whole); i++ {
		whole = whole[:len(whole)-1] // the last character may have been cut
	}
	switch {
	case strings.ContainsFunc(text, func(r rune) bool { return r < '\a' || r > '\r' && r < ' ' && r != 0x1b || r == 0x7f }):
		return "", "", ""
	case name != "":
		return text, name, encoding
	case !slices.ContainsFunc(data, func(c byte) bool { return c >= utf8.RuneSelf }):
		return text, "ASCII", "us-ascii"
	case utf8.Valid(whole) && data.has(0, "\ufeff"):
		return text[3:], "Unicode text, UTF-8 (with BOM)", "utf-8"
	case utf8.Valid(whole):
		return text, "Unicode text, UTF-8", "utf-8"
	case slices.ContainsFunc(data, func(c byte) bool { return c >= 0x80 && c < 0xa0 && c != 0x85 }):
		return text, "Non-ISO extended-ASCII", "unknown-8bit"
	}
	return text, "ISO-8859", "iso-8859-1"
}

func ofText(head []byte) (Type, bool) {
	text, name, encoding := decode(head[:min(len(head), textSize)])
	if name == "" {
		return Type{}, false
	}
	if description, mime := ofData(head, text); description != "" {
		return Type{description, mime, encoding}, true
	}
	description := name + " text"
	language, mime := ofLanguage(text)
	if language != "" {
		description = language + ", " + description
	}
	if strings.HasSuffix(language, " script") && language != "PHP script" && language != "makefile script" {
		description += " executable"
	}
	return Type{description + traits(text), mime, encoding}, true
}

func traits(text string) (list string) {
	longest := 0
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		longest = max(longest, utf8.RuneCountInString(line))
	}
	if longest > 300 {
		list = fmt.Sprintf(", with very long lines (%d)", longest)
	}
	var ends []string
	both := strings.Count(text, "\r\n")
	for i, count := range [...]int{both, strings.Count(text, "\r") - both, strings.Count(text, "\n") - both} {
		if count > 0 {
			ends = append(ends, [...]string{"CRLF", "CR", "LF"}[i])
		}
	}
	if ends == nil {
		list += ", with no line terminators"
	} else if ends[0] != "LF" {
		list += ", with " + strings.Join(ends, ", ") + " line terminators"
	}
	if strings.Contains(text, "\x1b") {
		list += ", with escape sequences"
	}
	if strings.Contains(text, "\b") {
		list += ", with overstriking"
	}
	return list
}

// ofData knows the formats whose description says nothing of the encoding.
func ofData(head []byte, text string) (description, mime string) {
	start := strings.TrimLeft(text, " \t\r\n")
	isJSON := strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")
	first, rest, _ := bytes.Cut(head, []byte("\n"))
	second, _, _ := bytes.Cut(rest, []byte("\n"))
	switch {
	case isJSON && json.Valid(head):
		return "JSON text data", "application/json"
	case isJSON && json.Valid(first) && json.Valid(second):
		return "New Line Delimited JSON text data", "application/x-ndjson"
	case isCSV(text):
		return "CSV text", "text/csv"
	case strings.HasPrefix(text, "<svg"), strings.HasPrefix(text, "<?xml") && strings.Contains(text[:min(len(text), 4096)], "<svg"):
		return "SVG Scalable Vector Graphics image", "image/svg+xml"
	case bytes.HasPrefix(first, []byte("#!")) && bytes.Contains(first, []byte("perl")):
		return "Perl script text executable", "text/x-perl"
	case strings.HasPrefix(text, "-----BEGIN CERTIFICATE-----"):
		return "PEM certificate", "text/plain"
	}
	return "", ""
}

// isCSV reports whether there are three lines or more, of which the first ten have as many fields.
func isCSV(text string) bool {
	reader := csv.NewReader(strings.NewReader(text[:strings.LastIndexByte(text, '\n')+1]))
	reader.LazyQuotes = true
	lines := min(strings.Count(text, "\n"), 10)
	for range lines {
		if fields, err := reader.Read(); err != nil || len(fields) < 2 {
			return false
		}
	}
	return lines > 2
}

func ofLanguage(text string) (language, mime string) {
	if rest, ok := strings.CutPrefix(text, "#!"); ok && len(strings.Fields(rest)) > 0 {
		line, _, _ := strings.Cut(rest, "\n")
		return ofInterpreter(strings.TrimSpace(line))
	}
	start := "\n" + text[:min(len(text), 8192)]
	hasLine := func(prefix, infix string) bool {
		for line := range strings.Lines(start) {
			if strings.HasPrefix(line, prefix) && strings.Contains(line, infix) {
				return true
			}
		}
		return false
	}
	hasTag := func(tag string) bool { return strings.Contains(strings.ToLower(start[:min(len(start), 4096)]), tag) }
	switch {
	case strings.HasPrefix(text, `<?xml version="1.0"`):
		return "XML 1.0 document", "text/xml"
	case strings.HasPrefix(text, "<?php"):
		return "PHP script", "text/x-php"
	case strings.HasPrefix(text, "diff "):
		return "diff output", "text/x-diff"
	case strings.HasPrefix(text, "--- ") && hasLine("+++ ", "") && hasLine("@@", ""):
		return "unified diff output", "text/x-diff"
	case slices.ContainsFunc([]string{"<!doctype html", "<html", "<head>", "<title>", "<script", "<style", "<table", "<a href="}, hasTag):
		return "HTML document", "text/html"
	case strings.HasPrefix(text, `"""`), hasLine("from ", " import "), hasLine("def ", "):\n"), hasLine("class ", ":\n"), hasLine("    def __init__", "self"),
		hasLine("import ", "") && hasLine("if __name__", "__main__"):
		return "Python script", "text/x-script.python"
	case hasLine("#include", "") && (hasLine("class ", "") || hasLine("using namespace", "") || hasLine("namespace ", "{") || hasLine("template", "<")):
		return "C++ source", "text/x-c++"
	case hasLine("#include", ""), hasLine("#ifndef", "") && hasLine("#endif", ""):
		return "C source", "text/x-c"
	case hasLine("int main(", ""), hasLine("func main()", ""), hasLine("struct ", "{"), hasLine("extern ", ";"):
		return "C source", "text/x-c"
	case hasLine("all:", ""), hasLine("CFLAGS", "="), hasLine("LDFLAGS", "="), hasLine(".PRECIOUS", ""):
		return "makefile script", "text/x-makefile"
	case hasLine("const ", "= require("), hasLine("var ", "= require("), hasLine("module.exports", "="), hasLine("import ", " from "), hasLine("export default ", ""):
		return "JavaScript source", "application/javascript"
	}
	return "", "text/plain"
}

func ofInterpreter(line string) (language, mime string) {
	line = strings.TrimPrefix(line, "/usr/bin/env ")
	program, _, _ := strings.Cut(line, " ")
	switch name := path.Base(program); {
	case name == "bash":
		return "Bourne-Again shell script", "text/x-shellscript"
	case program == "/bin/sh":
		return "POSIX shell script", "text/x-shellscript"
	case name == "zsh":
		return "Paul Falstad's zsh script", "text/x-shellscript"
	case name == "awk":
		return "awk script", "text/x-awk"
	case strings.HasPrefix(name, "python"):
		return "Python script", "text/x-script.python"
	case name == "ruby":
		return "Ruby script", "text/x-ruby"
	case name == "node":
		return "Node.js script executable", "application/javascript"
	}
	return "a " + line + " script", "text/plain"
}
