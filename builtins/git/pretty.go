package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/git/repo"
	"github.com/vsh/vsh/internal/width"
)

// A pretty formats commits.
type pretty struct {
	*git
	style       string // oneline, short, medium, full, fuller, raw, or "" for a template
	template    string
	terminated  bool // each commit ends with a newline, and does not merely have one between it and the next
	dates       string
	digits      int
	fullRefs    bool
	decorations map[repo.ID][]string
}

// An entry is a commit to show, with its place in a reference's log if that is what is listed.
type entry struct {
	*repo.Node
	ref   string
	place int
	move  repo.Move
}

func (p *pretty) setFormat(format string) {
	format = cmp.Or(p.Config.Get("pretty."+format), format)
	switch kind, rest, _ := strings.Cut(format, ":"); {
	case slices.Contains([]string{"oneline", "short", "medium", "full", "fuller", "raw"}, format):
		p.style, p.terminated = format, format == "oneline"
	case format == "reference":
		p.style, p.template, p.terminated, p.dates = "", "%h (%s, %ad)", true, cmp.Or(p.dates, "short")
	case kind == "format" || kind == "tformat":
		p.style, p.template, p.terminated = "", rest, kind == "tformat"
	case format == "" || strings.Contains(format, "%"):
		p.style, p.template, p.terminated = "", format, true
	default:
		fatalf("invalid --pretty format: %s", format)
	}
}

// decoration returns the names of the references to a commit.
func (p *pretty) decoration(c *repo.Commit) string {
	if p.decorations == nil {
		p.decorations = map[repo.ID][]string{}
		head, at := p.Follow("HEAD")
		p.decorations[at] = []string{"HEAD"}
		for _, ref := range slices.Backward(p.Refs("refs/")) {
			name := choose(p.fullRefs || ref.Name == "refs/stash", ref.Name, repo.ShortName(ref.Name))
			if strings.HasPrefix(ref.Name, "refs/tags/") {
				ref.ID, _ = p.Peel(ref.ID, "")
				name = "tag: " + name
			} else if ref.Name != "refs/stash" && !strings.HasPrefix(ref.Name, "refs/heads/") && !strings.HasPrefix(ref.Name, "refs/remotes/") {
				continue
			}
			if ref.Name == head {
				p.decorations[at][0] += " -> " + name
			} else {
				p.decorations[ref.ID] = append(p.decorations[ref.ID], name)
			}
		}
	}
	return strings.Join(append(choose(c.Grafted, []string{"grafted"}, nil), p.decorations[c.ID]...), ", ")
}

func parenthesised(text string) string { return choose(text == "", "", " ("+text+")") }

func (p *pretty) ids(ids []repo.ID, digits int) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = p.Abbrev(id, digits)
	}
	return strings.Join(names, " ")
}

func (p *pretty) selector(e entry, ref string) string {
	if e.ref == "" {
		return ""
	} else if p.dates != "" {
		return ref + "@{" + p.formatDate(e.move.Who, p.dates) + "}"
	}
	return ref + "@{" + strconv.Itoa(e.place) + "}"
}

// body returns what follows the first line in one of the named styles.
func (p *pretty) body(c *repo.Commit) string {
	var text strings.Builder
	author, committer := p.mapped(c.Author), p.mapped(c.Committer)
	if len(c.Parents) > 1 && p.style != "raw" {
		text.WriteString("Merge: " + p.ids(c.Parents, p.digits) + "\n")
	}
	switch p.style {
	case "short":
		fmt.Fprintf(&text, "Author: %s\n", author.Who())
	case "medium":
		fmt.Fprintf(&text, "Author: %s\nDate:   %s\n", author.Who(), p.formatDate(author, p.dates))
	case "full":
		fmt.Fprintf(&text, "Author: %s\nCommit: %s\n", author.Who(), committer.Who())
	case "fuller":
		fmt.Fprintf(&text, "Author:     %s\nAuthorDate: %s\nCommit:     %s\nCommitDate: %s\n", author.Who(), p.formatDate(author, p.dates), committer.Who(), p.formatDate(committer, p.dates))
	default:
		headers, _, _ := strings.Cut(p.Object(c.ID, "commit"), "\n\n")
		text.WriteString(headers + "\n")
	}
	text.WriteByte('\n')
	for line := range strings.Lines(strings.TrimLeft(c.Message, "\n")) {
		if line = strings.TrimRight(line, " \t\r\n"); line == "" && p.style == "short" {
			break
		}
		p.Meter.Reserve(8 * (len(line) + 1))
		text.WriteString("    ")
		for p.style != "short" && p.style != "raw" && strings.Contains(line, "\t") {
			before, after, _ := strings.Cut(line, "\t")
			text.WriteString(before + strings.Repeat(" ", 8-width.String(before)%8))
			line = after
		}
		text.WriteString(line + "\n")
	}
	return strings.TrimRight(text.String(), " \n") + "\n"
}
