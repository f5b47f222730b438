package git

import (
	"fmt"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

// show prints changes that have been refined.
func (d *differ) show(changes []repo.Change) {
	if len(changes) == 0 {
		return
	}
	for _, c := range changes {
		if d.shapes&showCheck != 0 {
			d.Scope(func() { d.check(c) })
		} else if d.shapes&(showNames|showStatus|showRaw) != 0 {
			d.listChange(c)
		}
	}
	if d.shapes&(showStat|showNumbers|showTotals) != 0 {
		d.showCounts(d.count(changes))
	}
	if d.shapes&showFolders != 0 {
		d.showFolders(changes)
	}
	summarised := false
	for _, c := range changes {
		summarised = d.shapes&showSummary != 0 && d.summarise(c) || summarised
	}
	if d.shapes&showPatch == 0 {
		return
	} else if summarised || d.shapes&^(showPatch|showSummary|showFolders) != 0 {
		d.out.Print(d.lineEnd())
	}
	for _, c := range changes {
		if c.Status == 'U' {
			d.out.Println("* Unmerged path ", c.New.Path)
			continue
		}
		d.Scope(func() {
			format := d.Format
			headings := d.headingsIn(c.New.Path)
			format.IsHeading, format.HeadingText = headings.starts, headings.text
			_ = format.Write(d.Meter, d.out, d.patch(c))
		})
	}
}

func (d *differ) lineEnd() string { return choose(d.nul, "\x00", "\n") }

func (d *differ) shown(path string) string {
	if d.relative == "" {
		return path
	}
	return strings.TrimPrefix(strings.TrimPrefix(path, d.relative), "/")
}

func (d *differ) name(path string) string {
	return choose(d.nul, d.shown(path), d.quote(d.shown(path)))
}

func (d *differ) patch(c repo.Change) diff.Patch {
	file := func(e repo.Entry) diff.File {
		return diff.File{Path: d.shown(e.Path), Mode: e.Mode, Text: d.Content(e), ID: e.ID.String()}
	}
	return diff.Patch{Old: file(c.Old), New: file(c.New), Similarity: c.Score, Copy: c.Status == 'C', Unrelated: c.Score == 0,
		Binary: !d.noIndex && d.isDeclaredBinary(c.New.Path)}
}

func (d *differ) isDeclaredBinary(path string) bool {
	driver := d.Attribute(path, "diff")
	return driver == "unset" || driver != "" && d.Config.Bool("diff."+driver+".binary", false)
}

func (d *differ) listChange(c repo.Change) {
	gap := choose(d.nul, "\x00", "\t")
	if d.shapes&showRaw != 0 {
		id := func(e repo.Entry) string {
			return d.Abbrev(choose(e.Disk && !d.Index().Files.Get(e.Path).Same(e) || c.Status == 'U', repo.ID{}, e.ID), d.digits)
		}
		d.out.Printf(":%06o %06o %s %s ", c.Old.Mode, c.New.Mode, id(c.Old), id(c.New))
	}
	if d.shapes&showNames == 0 {
		if d.out.Printf("%c", c.Status); c.Score > 0 {
			d.out.Printf("%03d%s%s", c.Score, gap, d.name(c.Old.Path))
		}
		d.out.Print(gap)
	}
	d.out.Print(d.name(c.New.Path), d.lineEnd())
}

func (d *differ) summarise(c repo.Change) bool {
	modes := fmt.Sprintf(" mode change %06o => %06o", c.Old.Mode, c.New.Mode)
	switch {
	case c.Status == 'A':
		d.out.Printf(" create mode %06o %s\n", c.New.Mode, d.quote(d.shown(c.New.Path)))
	case c.Status == 'D':
		d.out.Printf(" delete mode %06o %s\n", c.Old.Mode, d.quote(d.shown(c.Old.Path)))
	case c.Score > 0:
		if d.out.Printf(" %s %s (%d%%)\n", choose(c.Status == 'C', "copy", "rename"), d.pairName(c), c.Score); c.Old.Mode != c.New.Mode {
			d.out.Println(modes)
		}
	case c.Old.Mode != c.New.Mode && c.Status != 'U':
		d.out.Println(modes, " ", d.quote(d.shown(c.New.Path)))
	default:
		return false
	}
	return true
}
