// Package gitplan decides what a commit does with the changes to one git directory.
//
// A repository is not a folder of bytes. Objects are only ever added. Refs are compared by their
// values, wherever those are stored, and move only from the value that the script saw. The index
// and the reflogs are merged by their entries. The result is checked to be a valid repository,
// and is described in git's own terms for the review.
//
// What is harmless for the host's git to read is not this package's question, but the guard's.
package gitplan

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitformat"
)

// A Tree is one state of a folder. Names are relative to it, and it has only regular files.
type Tree interface {
	gitformat.Shelf
	// Read returns the content of a regular file, and charges for it.
	Read(name string) (text string, ok bool)
}

// Input is a git directory in three states, and the files in which the first two differ.
type Input struct {
	Base, Ours, Host Tree // as the script took it, as it left it, and as it is now
	Changed          []string
	// These are what a linked work tree shares with the rest of its repository.
	BaseCommon, OurCommon   Tree
	OurObjects, HostObjects Tree
	// PackedValue returns what the host's packed-refs had for a ref when the script first changed
	// its file, if that is known.
	PackedValue func(ref string) (value string, known bool)
	Hidden      func(path string) bool // for a file of the work tree

	Linked    bool // it is a linked work tree's part of a repository
	Overwrite bool
	Meter     *budget.Meter
}

// An Action is what a commit does with a file of a git directory.
type Action int

// The actions.
const (
	AsFile Action = iota // what it does with any other file
	Drop                 // nothing: the host's file is right as it is
	Write                // it writes Outcome.Text
	Remove
)

// An Outcome is the decision for one file.
type Outcome struct {
	Action   Action
	Text     string
	Conflict string // why it cannot be done
}

// A Plan is the decisions for a git directory.
type Plan struct {
	Outcomes map[string]Outcome // by name; some are for files that the script did not change
	Changes  []Change
	Broken   string // why the repository would not be valid, so that nothing of it may be written
	Removed  bool   // the whole repository goes

	in      Input
	isNew   bool
	objects *objects
	moves   []refMove
	index   stagedFiles    // the script's, if it has changed it
	commits []gitformat.ID // the new ones that refs lead to

	inHistory map[gitformat.ID]bool // the new objects that refs and reflogs lead to
}

// A Role is what a file is to git.
type Role int

// The roles, in the order in which a commit writes them, so that nothing names what is not there yet.
const (
	Object    Role = iota // loose, or a pack
	PackIndex             // git uses a pack once this is there
	Derived               // a cache of what the objects say
	Other
	Settings
	State // of a merge, a rebase or the last command
	Ref
	PackedRefs
	Reflog
	Index
	Head // git takes a folder for a repository once this is there
	Lock
)

// RoleOf returns the role of a name in a git directory.
func RoleOf(name string) Role {
	top, rest, _ := strings.Cut(name, "/")
	switch {
	case strings.HasSuffix(name, ".lock"):
		return Lock
	case top == "objects":
		return objectRole(rest)
	case top == "refs":
		return Ref
	case top == "logs":
		return Reflog
	case name == "HEAD":
		return Head
	case name == "packed-refs":
		return PackedRefs
	case name == "index":
		return Index
	case name == "config" || name == "config.worktree":
		return Settings
	case top == "sequencer" || top == "rebase-merge" || top == "rebase-apply":
		return State
	case rest == "" && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" && strings.Contains(name, "_"):
		return State
	}
	return Other
}

func objectRole(name string) Role {
	_, isLoose := looseID(name)
	switch {
	case isLoose, path.Dir(name) == "pack" && path.Ext(name) == ".pack":
		return Object
	case path.Dir(name) == "pack" && path.Ext(name) == ".idx":
		return PackIndex
	case strings.HasSuffix(name, "alternates"), path.Ext(name) == ".promisor":
		return Other
	}
	return Derived
}

// Make returns the plan for a git directory.
func Make(in Input) *Plan {
	p := &Plan{Outcomes: map[string]Outcome{}, in: in}
	p.isNew = !in.Host.Has("HEAD")
	if fault := gitformat.Try(p.decide); fault != "" {
		p.Broken = string(fault)
	}
	return p
}

// Close closes the packs that the plan has read.
func (p *Plan) Close() { p.objects.close() }

func (p *Plan) decide() {
	if p.isOpaque() {
		p.Changes = append(p.Changes, Change{Kind: "repository", Action: "changed", Detail: "its format is one that vsh cannot read"})
		return
	}
	p.objects = openObjects(p.in)
	if !p.in.Ours.Has("HEAD") {
		p.decideRemoval()
		return
	}
	if p.isNew {
		p.Changes = append(p.Changes, Change{Kind: p.noun(), Action: "created"})
	}
	p.decideObjects()
	p.decideRefs()
	p.decideReflogs()
	p.inHistory = maps.Clone(p.objects.complete)
	p.decideIndex()
	p.decideState()
	p.describeSettings()
}

func (p *Plan) noun() string {
	if p.in.Linked {
		return "work tree"
	}
	return "repository"
}

// isOpaque reports whether the host keeps its objects or refs in a way that this package cannot read.
func (p *Plan) isOpaque() bool {
	text, _ := p.in.Host.Read("config")
	settings, _ := gitformat.ParseConfig(p.in.Meter, text)
	return slices.ContainsFunc(settings, func(s gitformat.Setting) bool {
		return s.Key == "extensions.objectformat" && s.Value != "sha1" || s.Key == "extensions.refstorage" && s.Value != "files"
	})
}

func (p *Plan) changed(role Role) (names []string) {
	for _, name := range p.in.Changed {
		if RoleOf(name) == role {
			names = append(names, name)
		}
	}
	return names
}

func broken(format string, args ...any) { panic(gitformat.Error(fmt.Sprintf(format, args...))) }

// decideRemoval lets a repository go only whole, and only as the script saw it.
func (p *Plan) decideRemoval() {
	if p.isNew { // it is no repository on either side
		return
	}
	if len(p.in.Ours.List(".")) > 0 {
		broken("HEAD is gone, but the rest is not")
	}
	p.Removed = true
	refs := allRefs(p.in.Host)
	change := Change{Kind: p.noun(), Action: "deleted"}
	if !p.in.Linked {
		change.Detail = "with " + count(len(refs), "ref")
		change.Dropped = len(p.objects.only(tips(refs), nil))
	}
	p.Changes = append(p.Changes, change)
	if p.in.Host.Has("index") && p.hostKeepsIndex() {
		p.Outcomes["index"] = Outcome{Action: Remove}
	}
	for _, name := range hostFiles(p.in.Host) {
		base, known := p.in.Base.Read(name)
		now, _ := p.in.Host.Read(name)
		if !known || base != now || !slices.Contains(p.in.Changed, name) {
			p.Outcomes["HEAD"] = Outcome{Action: Remove, Conflict: "the host has had commits or new refs since"}
		}
	}
}

// hostFiles returns the files that hold the refs of a repository.
func hostFiles(t Tree) []string {
	names := append(looseRefs(t, "refs"), "HEAD")
	if t.Has("packed-refs") {
		names = append(names, "packed-refs")
	}
	return names
}

// decideState lets the host's own last command have the files that tell of it.
func (p *Plan) decideState() {
	for _, name := range p.changed(Lock) {
		if p.in.Ours.Has(name) { // it would only stop the host's git
			p.Outcomes[name] = Outcome{Action: Drop}
		}
	}
	for _, name := range p.changed(State) {
		ours, exists := p.in.Ours.Read(name)
		base, _ := p.in.Base.Read(name)
		host, _ := p.in.Host.Read(name)
		switch {
		case isScratch(name) && host != base:
			p.Outcomes[name] = Outcome{Action: Drop}
		case isScratch(name) && exists:
			p.Outcomes[name] = Outcome{Action: Write, Text: ours}
		}
	}
	p.describeOperations()
}

// isScratch reports whether git writes a file anew in each command that uses it.
func isScratch(name string) bool {
	return slices.Contains([]string{"COMMIT_EDITMSG", "TAG_EDITMSG", "NOTES_EDITMSG", "ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE"}, name)
}

// Holder returns a new commit that changes a file of the work tree, as its short id and its subject.
func (p *Plan) Holder(file string) (commit string, held bool) {
	_ = gitformat.Try(func() { // a history that cannot be read is never committed
		for _, id := range p.commits {
			if p.objects.changes(id, file) {
				commit = fmt.Sprintf("%s (%q)", short(id), p.objects.links(id).Subject)
				held = true
			}
		}
	})
	return commit, held
}
