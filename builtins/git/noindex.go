package git

import (
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// comparePaths compares files or folders, of which one may be "" or /dev/null for none.
func (d *differ) comparePaths(a, b string, top bool) (changes []repo.Change) {
	d.Meter.Call()
	defer d.Meter.Return()
	names, folders := [2]string{a, b}, [2]bool{}
	var children []string
	for i, name := range names {
		entries, err := d.FS.ReadDir(name)
		if info, _ := d.FS.Lstat(name); err == nil && (top || info.IsDir()) {
			folders[i] = true
			for _, e := range entries {
				children = append(children, e.Name)
			}
		} else if info == nil && name != "-" && top {
			d.failf(1, "error: Could not access '%s'", name)
		} else if info == nil && name != "-" || name == "/dev/null" {
			names[i] = ""
		}
	}
	if i := slices.Index(folders[:], true); top && i >= 0 && !folders[1-i] && names[1-i] != "" {
		names[i] = proc.JoinPath(names[i], path.Base(names[1-i]))
		return d.comparePaths(names[0], names[1], true)
	}
	old, fresh := d.outsideEntry(choose(folders[0], "", names[0])), d.outsideEntry(choose(folders[1], "", names[1]))
	if d.shapes&(showPatch|showNames|showStatus) != 0 {
		old.Path, fresh.Path = choose(old.Mode == 0, fresh.Path, old.Path), choose(fresh.Mode == 0, old.Path, fresh.Path)
	}
	changes = d.blobChange(old, fresh)
	slices.Sort(children)
	for _, child := range slices.Compact(children) {
		changes = append(changes, d.comparePaths(choose(folders[0], proc.JoinPath(a, child), ""), choose(folders[1], proc.JoinPath(b, child), ""), false)...)
	}
	return changes
}

func (d *differ) outsideEntry(name string) repo.Entry {
	if name == "" {
		return repo.Entry{Path: "/dev/null"}
	}
	e := repo.Entry{Path: name, Mode: repo.Symlink}
	text, err := d.FS.Readlink(name)
	if err != nil || strings.HasPrefix(name, "/dev/") {
		info, _ := d.FS.Stat(name)
		text, e.Mode = d.readFile(name), choose[uint32](info != nil && info.Mode()&vfs.Executable != 0, repo.Executable, repo.Regular)
	}
	e.ID = d.Lend(text)
	return e
}
