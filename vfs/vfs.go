// Package vfs is the filesystem that scripts see: an overlay on folders that it writes only
// when it is asked to commit.
//
// An embedder needs [Dir] to give a shell a folder of the host, and [Mount] for further ones:
//
//	vsh.Config{
//		Workspace: vfs.Dir("/srv/repo"),
//		Mounts:    []vfs.Mount{{Path: "/data", Source: vfs.Dir("/srv/data"), ReadOnly: true}},
//	}
//
// A command gets a [View] as its process's FS. Ignore patterns, read-only mode and the quotas
// hold in every call of it, so a command needs no checks of its own.
package vfs

import (
	"github.com/spf13/afero"

	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/text/gitignore"
)

// Dir returns a folder of the host as a workspace or as a mount's source. No link leads out of
// it, even one that another program swaps in.
func Dir(path string) afero.Fs { return overlay.Dir(path) }

// A Mount places a filesystem in the tree: its Source appears at the absolute Path, under its
// own ReadOnly and Ignore. A nil Source is an empty folder. Changes to it are reviewed and
// committed as the workspace's are, unless it is Scratch.
type Mount = overlay.Mount

// A Denial is an access that was refused: its Op, its Path, and the Rule, "ignore", "secret" or "read-only".
type Denial = overlay.Denial

// Home is the user's home folder.
const Home = overlay.Home

// IgnoreLines returns the patterns in the text of a file such as .gitignore or .aiignore, for Config.Ignore.
func IgnoreLines(text string) []string { return gitignore.Lines(text) }
