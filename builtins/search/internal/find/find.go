// Package find is the expression language of GNU find, and the walk that evaluates it.
package find

import (
	"errors"
	"io/fs"
	"math"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// A test is a compiled expression.
type test func(*proc.Node) bool

type finder struct {
	p    *proc.Proc
	args []string // that are not yet parsed
	last string   // the latest test or action

	follow              proc.Follow
	minDepth, maxDepth  int
	depthFirst, oneDisk bool
	ignoreRaces         bool
	syntax              regex.Syntax
	now, dayEnd         time.Time // ages are counted from dayEnd
	rootsFrom           string
	used                map[string]bool
	hasAction           bool

	expression   test
	root         *proc.Node
	pruned, quit bool
	outputs      map[string]*proc.Writer
	batches      []*batch
	answers      *proc.Input
}

// Run parses p's arguments and walks.
func Run(p *proc.Proc) error {
	now := p.Now().In(datetime.Zone(p.Getenv("TZ")))
	f := &finder{p: p, args: p.Args[1:], maxDepth: math.MaxInt, syntax: regex.Emacs, now: now, dayEnd: now,
		used: map[string]bool{}, outputs: map[string]*proc.Writer{}}
	roots := f.parse()
	for i := 0; i < len(roots) && !f.quit; i++ {
		var err error
		if f.root, err = p.Root(roots[i], f.follow); err != nil {
			f.warn(f.root, err)
		} else {
			f.visit(f.root)
		}
	}
	for _, b := range f.batches {
		b.flush()
	}
	return nil
}

func (f *finder) visit(n *proc.Node) {
	if f.quit || f.follow == proc.FollowAll && !f.isSound(n) {
		return
	}
	if f.pruned = false; !f.depthFirst && n.Depth >= f.minDepth {
		f.expression(n)
	}
	if n.IsDir() && n.Depth < f.maxDepth && !f.pruned && !f.quit && (!f.oneDisk || f.info(n).Dev == f.info(f.root).Dev) {
		if f.depthFirst {
			_, _ = n.Info() // it is judged as it was before its content was deleted; a test meets any error again
		}
		if err := n.Children(f.visit); err != nil {
			f.warn(n, err)
		}
	}
	if f.depthFirst && n.Depth >= f.minDepth && !f.quit {
		f.expression(n)
	}
}

// isSound reports whether a followed link leads somewhere new, and complains if not.
func (f *finder) isSound(n *proc.Node) bool {
	info, err := n.Info()
	if err != nil {
		f.warn(n, err)
		return false
	}
	for above := n.Parent; above != nil && n.IsDir(); above = above.Parent {
		if f.info(above).Same(info) {
			f.p.Warnf("File system loop detected; %s is part of the same file system loop as %s.", quote.Curly(n.Path), quote.Curly(above.Path))
			return false
		}
	}
	return true
}

func (f *finder) warn(n *proc.Node, err error) {
	if !f.ignoreRaces || n.Depth == 0 || !errors.Is(err, fs.ErrNotExist) {
		f.p.Warnf("%s: %v", quote.Curly(n.Path), err)
	}
}

// info describes a file that is known to be there.
func (f *finder) info(n *proc.Node) *vfs.Info {
	if info, err := n.Info(); err == nil {
		return info
	}
	return &vfs.Info{}
}

// onInfo makes a test that is false, with a warning, for a file that cannot be described.
func (f *finder) onInfo(judge func(*vfs.Info) bool) test {
	return func(n *proc.Node) bool {
		info, err := n.Info()
		if err != nil {
			f.warn(n, err)
		}
		return err == nil && judge(info)
	}
}

// folder returns the path of a file without its name, or "." if that is all of it.
func folder(n *proc.Node) string {
	path := strings.TrimRight(n.Path, "/")
	if i := strings.LastIndexByte(path, '/'); i >= 0 || path == "" {
		return path[:max(i, 0)]
	}
	return "."
}
