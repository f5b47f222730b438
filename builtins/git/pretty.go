package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/width"
)

// A pretty formats commits.
type pretty struct {
	*git
	painter
	style       string // oneline, short, medium, full, fuller, raw, or "" for a template
	template    string
	terminated  bool // each commit ends with a newline, and does not merely have one between it and the next
	dates       string
	digits      int
	fullRefs    bool
	notes       repo.Files
	decorations map[repo.ID][]label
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

// A label is the name of a reference to a commit.
type label struct{ color, text string }

func (p *pretty) labels(c *repo.Commit) []label {
	if p.decorations == nil {
		head, at := p.Follow("HEAD")
		p.decorations = map[repo.ID][]label{}
		if p.decorates("HEAD") {
			p.decorations[at] = []label{{boldCyan, "HEAD"}}
		}
		for _, ref := range slices.Backward(p.Refs("refs/")) {
			kind, _, _ := strings.Cut(ref.Name[len("refs/"):], "/")
			l := label{map[string]string{"heads": boldGreen, "remotes": boldRed, "tags": boldYellow, "stash": boldMagenta}[kind], choose(p.fullRefs || kind == "stash", ref.Name, repo.ShortName(ref.Name))}
			if kind == "tags" {
				ref.ID, _ = p.Peel(ref.ID, "")
				l.text = "tag: " + l.text
			}
			if l.color == "" || !p.decorates(ref.Name) {
				continue
			} else if ref.Name == head && p.decorates("HEAD") {
				p.decorations[at][0].text += " -> "
				p.decorations[at] = slices.Insert(p.decorations[at], 1, l)
			} else {
				p.decorations[ref.ID] = append(p.decorations[ref.ID], l)
			}
		}
	}
	return append(choose(c.Grafted, []label{{boldBlue, "grafted"}}, nil), p.decorations[c.ID]...)
}

func (p *pretty) decorates(ref string) bool {
	wanted := !p.uses("decorate-refs")
	for _, option := range p.given() {
		if pattern := strings.TrimSuffix(option.Value, "/"); strings.HasPrefix(option.Name, "decorate-refs") && p.matchesAny([]string{pattern, pattern + "/*", "refs/" + pattern, "refs/" + pattern + "/*"}, ref) {
			if wanted = option.Name == "decorate-refs"; !wanted {
				break
			}
		}
	}
	return wanted
}

// decoration returns the names of the references to a commit between two texts, or "" if there are none.
func (p *pretty) decoration(c *repo.Commit, colors painter, before, after string) (text string) {
	joined := false
	for _, l := range p.labels(c) {
		text += choose(joined, "", colors.paint(yellow, before)) + colors.paint(l.color, l.text)
		before, joined = ", ", strings.HasSuffix(l.text, " -> ")
	}
	return choose(text == "", "", text+colors.paint(yellow, after))
}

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
