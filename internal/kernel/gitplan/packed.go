package gitplan

import (
	"maps"
	"slices"
	"strings"
)

// packedEntries returns the lines of each ref in packed-refs. The header is under the empty name.
func packedEntries(text string) map[string]string {
	entries := map[string]string{}
	name := ""
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "^") && !strings.HasPrefix(line, "#") { // such a line belongs to the tag before it
			_, name, _ = strings.Cut(strings.TrimSpace(line), " ")
		}
		entries[name] += line
	}
	return entries
}

func joinPacked(entries map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		text.WriteString(entries[name])
	}
	return text.String()
}

// WithoutPacked returns packed-refs without the refs that are true in a set.
func WithoutPacked(text string, dropped map[string]bool) string {
	entries := packedEntries(text)
	maps.DeleteFunc(entries, func(name, _ string) bool { return dropped[name] })
	return joinPacked(entries)
}

func mergePacked(baseText, ourText, theirText string) (merged string, ok bool) {
	base, ours, theirs := packedEntries(baseText), packedEntries(ourText), packedEntries(theirText)
	for _, name := range candidateRefs(nil, base, ours) {
		if name == "" {
			continue
		}
		if theirs[name] != base[name] && theirs[name] != ours[name] {
			return "", false
		}
		theirs[name] = ours[name]
	}
	return joinPacked(theirs), true
}
