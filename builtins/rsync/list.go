package rsync

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// An entry is a file of the sources, at its place in the transfer.
type entry struct {
	source   string
	info     *vfs.Info // nil only for the top, if no source stands for it
	children map[string]*entry
	whole    bool  // all of the folder was read, so what it lacks may be deleted
	rules    rules // for what is in it
}

func (e *entry) isDir() bool { return e.info == nil || e.info.IsDir() }

// names returns those of the children in rsync's order: folders last, as if each ended in a slash.
func (e *entry) names() []string {
	return slices.SortedFunc(maps.Keys(e.children), func(a, b string) int {
		return compareNames(a, e.children[a].isDir(), b, e.children[b].isDir())
	})
}

func compareNames(a string, aIsDir bool, b string, bIsDir bool) int {
	switch {
	case aIsDir && bIsDir:
		return cmp.Compare(a+"/", b+"/")
	case aIsDir:
		return 1
	case bIsDir:
		return -1
	}
	return cmp.Compare(a, b)
}

// add returns the child of that name. Of two sources with one name the first stays, but folders are joined.
func (r *run) add(parent *entry, name, source string, info *vfs.Info) *entry {
	child := parent.children[name]
	if child != nil && (child.isDir() || !info.IsDir()) {
		return child
	}
	const entryCost = 400
	r.p.Meter.Reserve(entryCost + len(source))
	if parent.children == nil {
		parent.children = map[string]*entry{}
	}
	child = &entry{source: source, info: info}
	parent.children[name] = child
	return child
}

// list reads the sources into one tree.
func (r *run) list(sources []string) *entry {
	top := &entry{}
	switch {
	case r.o.Has("files-from"):
		text, err := r.p.ReadFile(r.o.Value("files-from", ""))
		if err != nil || len(sources) > 1 {
			r.p.FailStatus = 1
			r.p.Fatalf("--files-from needs a file that can be read, and one source")
		}
		ends := func(c rune) bool { return c == rune(r.o.Delimiter("0")) || c == '\r' && !r.o.Has("0") }
		for name := range strings.FieldsFuncSeq(text, ends) {
			r.listPath(top, proc.JoinPath(sources[0], ""), name)
		}
	case r.o.Has("R"):
		for _, source := range sources {
			if base, name, marked := strings.Cut(source, "/./"); marked {
				r.listPath(top, base+"/", name)
			} else if path.IsAbs(source) {
				r.listPath(top, "/", source)
			} else {
				r.listPath(top, "", source)
			}
		}
	default:
		for _, source := range sources {
			base, name := path.Split(source)
			if name == ".." {
				base, name = source+"/", ""
			}
			r.listPath(top, base, name)
		}
	}
	if r.o.Has("m") {
		prune(top)
	}
	return top
}

// listPath adds base+name under that name, with the folders that lead to it. Base is "" or ends in a slash.
func (r *run) listPath(top *entry, base, name string) {
	parts := slices.DeleteFunc(strings.Split(name, "/"), func(part string) bool { return part == "" || part == "." })
	if slices.Contains(parts, "..") {
		r.p.FailStatus = 1
		r.p.Fatalf("found \"..\" dir in relative path: %s", name)
	}
	follow := proc.FollowNone
	if r.o.Has("L") {
		follow = proc.FollowAll
	}
	root, err := r.p.Root(cmp.Or(base+name, "."), follow)
	if err != nil {
		r.fail("link_stat", base+name, err)
		return
	}
	info, _ := root.Info()
	name = strings.Join(parts, "/")
	if info.IsDir() && !r.recursive && !r.o.Has("files-from") {
		r.say("skipping directory " + cmp.Or(name, "."))
		return
	}
	if name == "" {
		top.info = cmp.Or(top.info, info)
	} else if r.rules.exclude(name, info.IsDir()) {
		return
	}
	place := top
	for i, part := range parts {
		source, found := base+strings.Join(parts[:i+1], "/"), info
		if i < len(parts)-1 {
			if found, err = r.p.FS.Stat(source); err != nil {
				r.fail("link_stat", source, err)
				return
			}
		}
		place = r.add(place, part, source, found)
	}
	if info.IsDir() && r.recursive {
		r.listFolder(place, root, proc.JoinPath(name, ""), r.rules)
	}
}

// listFolder adds what is in a folder. Its name in the transfer is "" or ends in a slash.
func (r *run) listFolder(folder *entry, n *proc.Node, name string, above rules) {
	rules := above.within(r.p, n.Path, name)
	err := n.Children(func(child *proc.Node) {
		if rules.exclude(name+child.Name, child.IsDir()) {
			return
		}
		info, err := child.Info()
		if err == nil && r.o.Has("L") && info.Mode().Type() == fs.ModeSymlink {
			_, err = r.p.FS.Stat(child.Path)
		}
		if err != nil {
			r.fail("link_stat", child.Path, err)
			return
		}
		added := r.add(folder, child.Name, child.Path, info)
		if info.IsDir() {
			r.listFolder(added, child, name+child.Name+"/", rules)
		}
	})
	if err != nil {
		r.fail("opendir", n.Path, err)
	}
	folder.whole = err == nil
	folder.rules = rules
}

// prune drops the folders below one that hold no file, and reports whether it is then empty itself.
func prune(folder *entry) bool {
	maps.DeleteFunc(folder.children, func(_ string, child *entry) bool { return child.isDir() && prune(child) })
	return len(folder.children) == 0
}
