package gitformat

import (
	"iter"
	"strconv"
	"strings"
)

// A TreeEntry is a name in a tree.
type TreeEntry struct {
	Name string
	Mode uint32
	ID   ID
}

// TreeEntries yields the entries of a tree's data.
func TreeEntries(data string) iter.Seq[TreeEntry] {
	return func(yield func(TreeEntry) bool) {
		for rest := data; rest != ""; {
			digits, afterMode, _ := strings.Cut(rest, " ")
			name, afterName, _ := strings.Cut(afterMode, "\x00")
			mode, err := strconv.ParseUint(digits, 8, 32)
			if err != nil || len(afterName) < len(ID{}) {
				fatalf("malformed tree object")
			}
			if !yield(TreeEntry{name, uint32(mode), ID(bytesOf(afterName))}) {
				return
			}
			rest = afterName[len(ID{}):]
		}
	}
}

// Links is what a commit or a tag leads to, with the first line of its message.
type Links struct {
	Tree    ID   // of a commit
	Parents []ID // of a commit; of a tag, the object that it names
	Time    int64
	Subject string
}

// ParseLinks reads the data of a commit or a tag.
func ParseLinks(data string) (links Links) {
	header, message, _ := strings.Cut(data, "\n\n")
	links.Subject, _, _ = strings.Cut(message, "\n")
	for line := range strings.SplitSeq(header, "\n") {
		field, value, _ := strings.Cut(line, " ")
		id, isID := ParseID(value)
		switch {
		case field == "tree" && isID:
			links.Tree = id
		case (field == "parent" || field == "object") && isID:
			links.Parents = append(links.Parents, id)
		case field == "committer":
			stamp, _, _ := strings.Cut(strings.TrimSpace(value[strings.LastIndexByte(value, '>')+1:]), " ")
			links.Time, _ = strconv.ParseInt(stamp, 10, 64) // git takes a faulty time for 0 too
		}
	}
	return links
}

// PackedRefs yields the names and ids in the text of a packed-refs file.
func PackedRefs(text string) iter.Seq2[string, ID] {
	return func(yield func(string, ID) bool) {
		for line := range strings.Lines(text) {
			digits, name, _ := strings.Cut(strings.TrimSpace(line), " ")
			if id, ok := ParseID(digits); ok && !yield(name, id) {
				return
			}
		}
	}
}
