package git

import (
	"strconv"
	"strings"
)

// trailerLines returns the last paragraph of a message, if it is made of lines such as "Key: value".
func trailerLines(message string) []string {
	message = strings.TrimSpace(message)
	at := strings.LastIndex(message, "\n\n")
	if at < 0 {
		return nil
	}
	lines := strings.Split(message[at+2:], "\n")
	for _, line := range lines {
		if key, _, ok := strings.Cut(line, ":"); (!ok || strings.Contains(key, " ")) && !strings.HasPrefix(line, "(cherry picked from") {
			return nil
		}
	}
	return lines
}

func trailers(message, options string) string {
	var lines []string
	for _, line := range trailerLines(message) {
		key, value, _ := strings.Cut(line, ":")
		if !strings.Contains(options, "key=") || strings.Contains(strings.ToLower(options)+",", "key="+strings.ToLower(key)+",") {
			lines = append(lines, choose(strings.Contains(options, "valueonly"), strings.TrimSpace(value), line))
		}
	}
	if _, separator, ok := strings.Cut(options, "separator="); ok {
		separator, _, _ = strings.Cut(separator, ",")
		return strings.Join(lines, expandBytes(separator, "%x"))
	}
	return strings.Join(append(lines, ""), "\n")
}

// expandBytes replaces each escape and two hexadecimal digits by that byte.
func expandBytes(text, escape string) string {
	parts := strings.Split(text, escape)
	for i, part := range parts[1:] {
		if n, err := strconv.ParseUint(part[:min(2, len(part))], 16, 8); err == nil && len(part) >= 2 {
			parts[i+1] = string([]byte{byte(n)}) + part[2:]
		} else {
			parts[i+1] = escape + part
		}
	}
	return strings.Join(parts, "")
}

// fileNameOf returns the first line of a message in a form that is fit for a file's name.
func fileNameOf(message string) string {
	line, _, _ := strings.Cut(strings.TrimLeft(message, "\n"), "\n")
	name := strings.Join(strings.FieldsFunc(line, func(c rune) bool { return !isAlphanumeric(c) && c != '.' && c != '_' }), "-")
	for strings.Contains(name, "..") {
		name = strings.ReplaceAll(name, "..", ".")
	}
	return strings.TrimRight(name, ".-")
}

// tidy drops needless white space from a message.
func tidy(message string) string {
	var text strings.Builder
	gap := ""
	for line := range strings.Lines(message) {
		line = strings.TrimRight(line, " \t\r\n")
		if line != "" {
			text.WriteString(gap + line + "\n")
			gap = ""
		} else if text.Len() > 0 {
			gap = "\n"
		}
	}
	return text.String()
}

func addTrailer(message, line string) string {
	if strings.HasSuffix(message, "\n"+line+"\n") {
		return message
	}
	return message + choose(trailerLines(message) == nil, "\n", "") + line + "\n"
}

func (g *git) signOff(message string) string {
	return addTrailer(message, "Signed-off-by: "+g.identity("committer").Who())
}

// givenMessage returns the text of -m or -F.
func (g *git) givenMessage() (string, bool) {
	if g.o.Has("F") {
		return g.readFile(g.o.Value("F", "")), true
	}
	return strings.Join(g.o.Values("m"), "\n\n"), g.o.Has("m")
}

func isAlphanumeric(c rune) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }
