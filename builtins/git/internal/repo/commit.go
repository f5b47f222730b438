package repo

import (
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/diff"
)

// A Commit is a parsed commit.
type Commit struct {
	ID, Tree          ID
	Parents           []ID
	Author, Committer Signature
	Message           string
	Grafted           bool // a shallow clone lacks its parents
}

// Header returns the value of a header of a commit or a tag.
func Header(object, name string) string {
	headers, _, _ := strings.Cut(object, "\n\n")
	_, rest, _ := strings.Cut("\n"+headers, "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func (r *Repo) parseCommit(id ID, data string) *Commit {
	headers, message, _ := strings.Cut(data, "\n\n")
	c := &Commit{ID: id, Message: message, Grafted: r.isShallowEnd(id)}
	for line := range strings.SplitSeq(headers, "\n") {
		switch name, value, _ := strings.Cut(line, " "); name {
		case "tree":
			c.Tree, _ = ParseID(value)
		case "parent":
			if parent, _ := ParseID(value); !c.Grafted {
				c.Parents = append(c.Parents, parent)
			}
		case "author":
			c.Author = ParseSignature(value)
		case "committer":
			c.Committer = ParseSignature(value)
		}
	}
	if c.Tree.IsZero() {
		Fatalf("bogus commit object %s", id)
	}
	return c
}

// Commit returns a commit, which the caller must not change.
func (r *Repo) Commit(id ID) *Commit {
	c := r.commits[id]
	if c == nil {
		data := r.Object(id, "commit")
		r.Meter.Fit(budget.Times(strings.Count(data, "\n"), 48)) // for those who split the message into lines
		r.keep(len(data) + 400)
		c = r.parseCommit(id, data)
		r.commits[id] = c
	}
	return c
}

// StoreCommit writes a commit and sets its ID.
func (r *Repo) StoreCommit(c *Commit) ID {
	if v := r.ownVault(); v != nil {
		v.repair(c)
	}
	text := "tree " + c.Tree.String() + "\n"
	for _, parent := range c.Parents {
		text += "parent " + parent.String() + "\n"
	}
	c.ID = r.receive("commit", text+"author "+c.Author.String()+"\ncommitter "+c.Committer.String()+"\n\n"+c.Message)
	return c.ID
}

// TreeOf returns the tree of a commit, and for no commit no tree.
func (r *Repo) TreeOf(commit ID) ID {
	if commit.IsZero() {
		return commit
	}
	return r.Commit(commit).Tree
}

// Parent returns the first parent, or the zero ID.
func (c *Commit) Parent() (id ID) {
	if len(c.Parents) > 0 {
		id = c.Parents[0]
	}
	return id
}

// Subject returns the first paragraph of the message on one line.
func (c *Commit) Subject() string {
	subject, _ := SplitMessage(c.Message)
	return subject
}

// SplitMessage returns the first paragraph on one line, and the rest.
func SplitMessage(message string) (subject, body string) {
	var lines []string
	ended := false
	for line := range strings.Lines(message) {
		if diff.IsBlank(line) {
			ended = lines != nil
		} else if ended {
			break
		} else {
			lines = append(lines, strings.TrimRight(line, " \t\r\n"))
		}
		message = message[len(line):]
	}
	return strings.Join(lines, " "), message
}

// Peel follows tags, and a commit to its tree, until it comes to an object of the given kind,
// or with "" to one that is not a tag.
func (r *Repo) Peel(id ID, kind string) (ID, bool) {
	for {
		if r.Meter.Tick(); kind == "commit" && r.commits[id] != nil {
			return id, true
		}
		switch o, found := r.read(id); {
		case !found:
			return id, false
		case o.Kind == kind || kind == "" && o.Kind != "tag":
			return id, true
		case o.Kind == "tag":
			id, _ = ParseID(Header(o.Data, "object"))
		case o.Kind == "commit" && kind == "tree":
			return r.Commit(id).Tree, true
		default:
			return id, false
		}
	}
}
