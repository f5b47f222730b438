// Package v4a reads and applies the patches that OpenAI's models write for apply_patch. They have
// no line numbers: a hunk is found by its context, from where the one before it ended.
//
//	*** Begin Patch
//	*** Update File: shop/cart.py
//	@@ def total(self):
//	-        return 0
//	+        return sum(self.prices)
//	*** End Patch
package v4a

import (
	"errors"
	"fmt"
	"strings"
)

// A Kind is what a patch does to a file, as the letter that the summary shows.
type Kind byte

// The kinds of change.
const (
	Add    Kind = 'A'
	Update Kind = 'M'
	Delete Kind = 'D'
)

// A Change is one file's part of a patch.
type Change struct {
	Kind    Kind
	Path    string
	MoveTo  string // of an update, or ""
	Content string // of a new file
	hunks   []hunk
}

type hunk struct {
	anchors []string // the lines after @@, each of which is looked for below the one before
	lines   []string // each starts with ' ', '-' or '+'
	atEnd   bool     // its last old line is the file's last
}

// A parser holds the lines between a patch's first and last.
type parser struct {
	lines []string
	next  int
}

// Parse reads a patch. Its line ends may be CRLF.
func Parse(patch string) ([]Change, error) {
	patch = strings.TrimSpace(strings.TrimPrefix(patch, "\ufeff"))
	lines := withoutHeredoc(strings.Split(strings.ReplaceAll(patch, "\r\n", "\n"), "\n"))
	if strings.TrimSpace(lines[0]) != "*** Begin Patch" {
		return nil, errors.New("the first line of the patch must be '*** Begin Patch'")
	}
	if strings.TrimSpace(lines[len(lines)-1]) != "*** End Patch" {
		return nil, errors.New("the last line of the patch must be '*** End Patch'")
	}
	p := parser{lines: lines[:len(lines)-1], next: 1}
	var changes []Change
	for p.skipBlanks(); p.more(); p.skipBlanks() {
		change, err := p.change()
		if err != nil {
			return nil, fmt.Errorf("line %d of the patch: %w", p.next+1, err)
		}
		changes = append(changes, change)
	}
	if len(changes) == 0 {
		return nil, errors.New("the patch names no file")
	}
	return changes, nil
}

// withoutHeredoc drops the <<EOF and EOF that a model may put into the argument itself.
func withoutHeredoc(lines []string) []string {
	if len(lines) > 2 && strings.HasPrefix(lines[0], "<<") && lines[len(lines)-1] == strings.Trim(lines[0], `<'" `) {
		return lines[1 : len(lines)-1]
	}
	return lines
}

func (p *parser) more() bool { return p.next < len(p.lines) }

// inBody reports whether the next line belongs to the file at hand.
func (p *parser) inBody() bool { return p.more() && !strings.HasPrefix(p.lines[p.next], "***") }

func (p *parser) skipBlanks() {
	for p.more() && strings.TrimSpace(p.lines[p.next]) == "" {
		p.next++
	}
}

// take passes the next line if it starts with the marker, and returns the rest of it.
func (p *parser) take(marker string) (rest string, ok bool) {
	if p.more() {
		rest, ok = strings.CutPrefix(strings.TrimSpace(p.lines[p.next]), marker)
	}
	if !ok {
		return "", false
	}
	p.next++
	return rest, true
}

func (p *parser) change() (Change, error) {
	if path, ok := p.take("*** Add File: "); ok {
		return Change{Kind: Add, Path: path, Content: p.addedLines()}, nil
	}
	if path, ok := p.take("*** Delete File: "); ok {
		return Change{Kind: Delete, Path: path}, nil
	}
	if path, ok := p.take("*** Update File: "); ok {
		return p.update(path)
	}
	return Change{}, fmt.Errorf("%.80q is not '*** Add File: PATH', '*** Update File: PATH' or '*** Delete File: PATH', "+
		"and each line of a new file must start with '+'", p.lines[p.next])
}

func (p *parser) addedLines() string {
	var content strings.Builder
	for ; p.more() && strings.HasPrefix(p.lines[p.next], "+"); p.next++ {
		content.WriteString(p.lines[p.next][1:] + "\n")
	}
	return content.String()
}

func (p *parser) update(path string) (Change, error) {
	change := Change{Kind: Update, Path: path}
	change.MoveTo, _ = p.take("*** Move to: ")
	for p.skipEmpty(); p.inBody(); p.skipEmpty() {
		h, err := p.hunk()
		if err != nil {
			return change, err
		}
		change.hunks = append(change.hunks, h)
	}
	if len(change.hunks) == 0 && change.MoveTo == "" {
		return change, fmt.Errorf("the update of %s is empty", path)
	}
	return change, nil
}

// skipEmpty passes empty lines between hunks. A line of one space is context.
func (p *parser) skipEmpty() {
	for p.more() && p.lines[p.next] == "" {
		p.next++
	}
}

func (p *parser) atAnchor() bool { return p.more() && strings.HasPrefix(p.lines[p.next], "@@") }

func (p *parser) hunk() (h hunk, err error) {
	for ; p.atAnchor(); p.next++ {
		anchor := strings.TrimPrefix(p.lines[p.next][len("@@"):], " ")
		if strings.TrimSpace(anchor) != "" {
			h.anchors = append(h.anchors, anchor)
		}
	}
	for ; p.inBody() && !p.atAnchor(); p.next++ {
		line := p.lines[p.next]
		if line == "" { // an empty line of context, whose space an editor has trimmed
			line = " "
		}
		if !strings.Contains(" -+", line[:1]) {
			return h, fmt.Errorf("%.80q must start with ' ', '-', '+' or '@@'", line)
		}
		h.lines = append(h.lines, line)
	}
	if len(h.lines) == 0 {
		return h, errors.New("a hunk has no lines")
	}
	_, h.atEnd = p.take("*** End of File")
	return h, nil
}
