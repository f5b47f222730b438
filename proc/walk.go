package proc

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/vsh/vsh/vfs"
)

// Follow says which symlinks a walk follows.
type Follow int

// The choices, as the options -P, -H and -L of many commands.
const (
	FollowNone Follow = iota
	FollowRoot
	FollowAll
)

// ErrLoop is the error of a folder that a followed symlink led back to.
var ErrLoop = errors.New("file system loop detected")

// A Node is a file that a walk has come to.
type Node struct {
	Path   string // the root as it was given, and the names below it
	Name   string
	Type   fs.FileMode
	Depth  int
	Parent *Node

	p      *Proc
	follow Follow
	info   *vfs.Info
}

// Root returns the node at which a walk starts. Go down from it with Children.
func (p *Proc) Root(path string, follow Follow) (*Node, error) {
	name := path
	if trimmed := strings.TrimRight(path, "/"); trimmed != "" {
		name = trimmed[strings.LastIndexByte(trimmed, '/')+1:]
	}
	n := &Node{Path: path, Name: name, p: p, follow: follow}
	_, err := n.Info()
	return n, err
}

// IsDir reports whether the node is a folder, or a followed link to one.
func (n *Node) IsDir() bool { return n.Type.IsDir() }

// Info describes the file. A followed link that leads nowhere is described itself.
func (n *Node) Info() (_ *vfs.Info, err error) {
	if n.info != nil {
		return n.info, nil
	}
	n.p.meter.Work(10)
	if n.follow == FollowAll || n.follow == FollowRoot && n.Depth == 0 {
		if n.info, err = n.p.FS.Stat(n.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if n.info == nil {
		if n.info, err = n.p.FS.Lstat(n.Path); err != nil {
			return nil, err
		}
	}
	n.Type = n.info.Mode().Type()
	return n.info, nil
}

// Children calls visit for each entry of a folder in order of name. The listing and the depth
// are charged to the budget, so visit may recurse.
func (n *Node) Children(visit func(*Node)) error {
	if n.follow == FollowAll && n.isOwnAncestor() {
		return ErrLoop
	}
	entries, err := n.p.FS.ReadDir(n.Path)
	if err != nil {
		return err
	}
	m, size := n.p.Meter, len(entries)*64+len(n.Path)
	m.Call()
	m.Reserve(size)
	var nodes []Node // are allocated some at a time
	for i, entry := range entries {
		m.Work(4)
		if len(nodes) == 0 {
			nodes = make([]Node, min(len(entries)-i, 16))
		}
		child := &nodes[0]
		nodes = nodes[1:]
		*child = Node{
			Path: JoinPath(n.Path, entry.Name), Name: entry.Name, Type: entry.Type,
			Depth: n.Depth + 1, Parent: n, p: n.p, follow: n.follow,
		}
		if n.follow == FollowAll && entry.Type == fs.ModeSymlink {
			_, _ = child.Info() // it learns the type; the visitor meets any error again
		}
		visit(child)
	}
	m.Release(size)
	m.Return()
	return nil
}

func (n *Node) isOwnAncestor() bool {
	info, err := n.Info()
	for above := n.Parent; err == nil && above != nil; above = above.Parent {
		if other, err := above.Info(); err == nil && other.Same(info) {
			return true
		}
	}
	return false
}

// CrossesMount reports whether a walk has come to the top of another mount.
func (n *Node) CrossesMount() bool {
	if n.Parent == nil {
		return false
	}
	info, err := n.Info()
	above, aboveErr := n.Parent.Info()
	return err == nil && aboveErr == nil && info.Dev != above.Dev
}

// JoinPath puts a name under a folder without cleaning either, as commands print paths.
func JoinPath(dir, name string) string {
	if dir == "" || strings.HasSuffix(dir, "/") {
		return dir + name
	}
	return dir + "/" + name
}
