package gitplan

import (
	"cmp"
	"crypto/sha1"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vsh/vsh/internal/text/gitformat"
)

// objects reads what the repository will have after the commit: the host's objects and the script's.
type objects struct {
	in       Input
	host     *gitformat.Store
	all      *gitformat.Store
	borrows  bool // some objects may be where they cannot be seen
	shallow  string
	complete map[gitformat.ID]bool // new objects that were found to have all that they name
	parsed   map[gitformat.ID]gitformat.Links
	trees    map[gitformat.ID]string
}

func openObjects(in Input) *objects {
	var kept int // it stays charged until the meter is closed
	o := &objects{in: in, host: gitformat.OpenStore(in.Meter, &kept, in.HostObjects)}
	o.all = gitformat.OpenStore(in.Meter, &kept, in.HostObjects, addedShelf{in.OurObjects, in.HostObjects})
	o.borrows = in.HostObjects.Has("info/alternates") ||
		slices.ContainsFunc(in.HostObjects.List("pack"), func(name string) bool { return strings.HasSuffix(name, ".promisor") })
	o.shallow, _ = in.OurCommon.Read("shallow")
	o.complete = map[gitformat.ID]bool{}
	o.parsed = map[gitformat.ID]gitformat.Links{}
	o.trees = map[gitformat.ID]string{}
	return o
}

func (o *objects) close() {
	if o != nil {
		o.host.Close()
		o.all.Close()
	}
}

// An addedShelf has the script's objects, without the packs that the host has too.
type addedShelf struct {
	Tree
	host Tree
}

func (s addedShelf) List(dir string) []string {
	return slices.DeleteFunc(s.Tree.List(dir), func(name string) bool { return s.host.Has(dir + "/" + name) })
}

func looseID(name string) (gitformat.ID, bool) {
	if len(name) < 3 || name[2] != '/' {
		return gitformat.ID{}, false
	}
	return gitformat.ParseID(name[:2] + name[3:])
}

// decideObjects adds the new objects that are sound, and takes none away.
func (p *Plan) decideObjects() {
	added, removed := 0, 0
	for _, name := range p.in.Changed {
		role := RoleOf(name)
		inShelf := strings.TrimPrefix(name, "objects/")
		switch {
		case role > Derived:
		case role == Derived || p.in.Host.Has(name):
			p.Outcomes[name] = Outcome{Action: Drop}
			if role == Object && !p.in.Ours.Has(name) {
				removed++
			}
		case !p.in.Ours.Has(name):
		case p.in.HostObjects.Has(inShelf): // it has moved here with its repository
		default:
			p.objects.checkFile(inShelf)
			added++
		}
	}
	if added > 0 {
		p.Changes = append(p.Changes, Change{Kind: "objects", Action: "added", Detail: count(added, "file")})
	}
	if removed > 0 {
		detail := count(removed, "file") + " that the script removed, as a commit only adds objects"
		p.Changes = append(p.Changes, Change{Kind: "objects", Action: "kept", Detail: detail})
	}
	if slices.Contains(p.in.Changed, "shallow") {
		p.objects.checkShallow()
	}
}

func (o *objects) checkFile(name string) {
	id, isLoose := looseID(name)
	if !isLoose {
		o.checkPack(name)
		return
	}
	var kept int
	alone := gitformat.OpenStore(o.in.Meter, &kept, looseShelf{o.in.OurObjects})
	defer func() { o.in.Meter.Release(kept) }()
	object, found := alone.Read(id)
	if !found || gitformat.Hash(object.Kind, object.Data) != id || !isWellFormed(object) {
		broken("the object %s is damaged", short(id))
	}
}

type looseShelf struct{ Tree }

func (looseShelf) List(string) []string { return nil }

// checkPack checks the hash that a pack or its index ends with, and that the other is there.
func (o *objects) checkPack(name string) {
	stem := strings.TrimSuffix(strings.TrimSuffix(name, ".pack"), ".idx")
	file, err := o.in.OurObjects.Open(name)
	if err != nil || !o.in.OurObjects.Has(stem+".pack") || !o.in.OurObjects.Has(stem+".idx") {
		broken("%s is not whole", stem)
	}
	defer func() { _ = file.Close() }()
	sum := sha1.New()
	source := io.NewSectionReader(file, 0, math.MaxInt32*4)
	buffer := make([]byte, 64<<10)
	held := 0 // the last bytes that were read, which may be the hash
	for err == nil {
		var n int
		n, err = source.Read(buffer[held:])
		o.in.Meter.Scan(n)
		body := max(0, held+n-sha1.Size)
		sum.Write(buffer[:body])
		held = copy(buffer, buffer[body:held+n])
	}
	if string(sum.Sum(nil)) != string(buffer[:held]) {
		broken("%s is damaged", name)
	}
}

// checkShallow finds a commit that has stopped being a boundary of a shallow history, and has no parents.
func (o *objects) checkShallow() {
	before, _ := o.in.Host.Read("shallow")
	for line := range strings.FieldsSeq(o.shallow) {
		if _, ok := gitformat.ParseID(line); !ok {
			broken("the file shallow is malformed")
		}
	}
	for line := range strings.FieldsSeq(before) {
		if id, ok := gitformat.ParseID(line); ok && !strings.Contains(o.shallow, line) {
			o.require("shallow", o.links(id).Parents...)
		}
	}
}

var headers = sync.OnceValue(func() map[string]*regexp.Regexp {
	const id = `[0-9a-f]{40}\n`
	const person = `[^<>\n]* <[^<>\n]*> (0|[1-9]\d{0,17}) [+-]\d{4}\n`
	return map[string]*regexp.Regexp{
		"commit": regexp.MustCompile(`^tree ` + id + `(parent ` + id + `)*author ` + person + `committer ` + person),
		"tag":    regexp.MustCompile(`^object ` + id + `type (commit|tree|blob|tag)\ntag [^\n]*\n(tagger ` + person + `|\n|$)`),
	}
})

// isWellFormed makes the checks of git fsck that are errors.
func isWellFormed(object gitformat.Object) bool {
	if object.Kind != "tree" {
		return object.Kind == "blob" || headers()[object.Kind].MatchString(object.Data)
	}
	previous := ""
	names := map[string]bool{}
	for e := range gitformat.TreeEntries(object.Data) {
		key := e.Name
		if e.Mode == gitformat.Folder {
			key += "/"
		}
		if key <= previous || names[e.Name] {
			return false
		}
		previous = key
		names[e.Name] = true
	}
	return true
}

// require checks that the repository will have some objects, and all that they lead to. What the
// host has is taken to be whole.
func (o *objects) require(by string, ids ...gitformat.ID) {
	type wanted struct {
		id   gitformat.ID
		kind string
	}
	var queue []wanted
	for _, id := range ids {
		queue = append(queue, wanted{id: id})
	}
	for len(queue) > 0 {
		next := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		if o.complete[next.id] || o.host.Has(next.id) {
			continue
		}
		o.in.Meter.Reserve(64)
		o.complete[next.id] = true
		if next.kind == "blob" && o.all.Has(next.id) {
			continue
		}
		object, found := o.all.Read(next.id)
		switch {
		case !found && o.borrows:
		case !found || object.Kind != cmp.Or(next.kind, object.Kind):
			broken("%s needs the object %s, which is missing", by, short(next.id))
		case object.Kind == "tree":
			for e := range gitformat.TreeEntries(object.Data) {
				if e.Mode == gitformat.Folder {
					queue = append(queue, wanted{e.ID, "tree"})
				} else if e.Mode != gitformat.Gitlink {
					queue = append(queue, wanted{e.ID, "blob"})
				}
			}
		case object.Kind != "blob":
			if tree := o.links(next.id).Tree; !tree.IsZero() {
				queue = append(queue, wanted{tree, "tree"})
			}
			for _, parent := range o.links(next.id).Parents {
				queue = append(queue, wanted{id: parent})
			}
		}
	}
}

// links returns what a commit or a tag leads to. Anything else leads nowhere.
func (o *objects) links(id gitformat.ID) gitformat.Links {
	links, known := o.parsed[id]
	if known {
		return links
	}
	if object, _ := o.all.Read(id); object.Kind == "commit" || object.Kind == "tag" {
		links = gitformat.ParseLinks(object.Data)
		links.Subject = strings.Clone(links.Subject[:min(len(links.Subject), 200)])
	}
	if strings.Contains(o.shallow, id.String()) {
		links.Parents = nil
	}
	o.in.Meter.Reserve(256)
	o.parsed[id] = links
	return links
}

func (o *objects) isCommit(id gitformat.ID) bool { return !o.links(id).Tree.IsZero() }

func short(id gitformat.ID) string { return id.String()[:7] }
