package git

import (
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

const notesRef = "refs/notes/commits"

const notesUsage = `git notes [list | add | append | show | remove] [OPTION]... [OBJECT]
Attach texts to commits without changing them.

  -m, --message=TEXT  a paragraph of the note
  -F, --file=FILE     read it from FILE
  -f, --force         replace a note that exists
Unsupported: --ref -C -c
`

// allNotes returns the blob of each note, at the id of its object for a path.
func (g *git) allNotes() repo.Files {
	notes := g.FilesOf(g.Ref(notesRef))
	for i := range notes {
		notes[i].Path = strings.ReplaceAll(notes[i].Path, "/", "")
	}
	return notes
}

// note returns the text that is attached to a commit.
func (p *pretty) note(id repo.ID) string {
	if p.notes == nil {
		if p.notes = (repo.Files{}); !p.uses("no-notes") && !p.Ref(notesRef).IsZero() {
			p.notes = p.allNotes()
		}
	}
	return p.Content(p.notes.Get(id.String()))
}

func (g *git) notes() {
	g.need(0, 2)
	verb, name, notes := g.o.Arg(0, "list"), g.o.Arg(1, "HEAD"), g.allNotes()
	if verb == "list" && len(g.o.Args) < 2 {
		for _, e := range notes {
			g.Stdout.Println(e.ID.String(), " ", e.Path)
		}
		return
	}
	id, ok := g.Resolve(name)
	if !ok {
		fatalf("failed to resolve '%s' as a valid ref.", name)
	}
	note := notes.Get(id.String())
	text, _ := g.givenMessage()
	switch exists := note.Mode != 0; {
	case (verb == "list" || verb == "show") && !exists:
		g.failf(1, "error: no note found for object %s.", id)
	case verb == "list" || verb == "show":
		g.Stdout.Print(choose(verb == "list", note.ID.String()+"\n", g.Content(note)))
		return
	case verb == "remove" && !exists:
		g.failf(1, "Object %s has no note", name)
	case verb == "remove":
		g.notef("Removing note for object %s", name)
		text = ""
	case verb != "add" && verb != "append" || text == "":
		g.Unsupported(verb + choose(verb == "add" || verb == "append", " without a message", ""))
	case verb == "append":
		text = g.Content(note) + "\n" + text
	case exists && !g.o.Has("f"):
		g.failf(1, "error: Cannot add notes. Found existing notes for object %s. Use '-f' to overwrite existing notes", id)
	case exists:
		g.notef("Overwriting existing notes for object %s", id)
	}
	if note.Mode = 0; text != "" {
		note.Mode, note.ID = repo.Regular, g.Store("blob", tidy(text))
	}
	why, parent := "Notes "+choose(text == "", "removed", "added")+" by 'git notes "+verb+"'", g.Ref(notesRef)
	g.SetRef(notesRef, g.StoreCommit(&repo.Commit{Tree: g.StoreTree(notes.With(repo.Files{note})), Parents: choose(parent.IsZero(), nil, []repo.ID{parent}),
		Author: g.identity("author"), Committer: g.identity("committer"), Message: why + "\n"}), "notes: "+why)
}
