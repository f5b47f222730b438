package file

import (
	"errors"
	"strings"
	"syscall"

	"github.com/vsh/vsh/proc"
)

const rmdirUsage = `rmdir [OPTION]... DIRECTORY...
Remove empty folders.

      --ignore-fail-on-non-empty  say nothing of a folder that is not empty
  -p, --parents                   remove the parents that the path names too
  -v, --verbose                   name each folder
`

func rmdir(p *proc.Proc) error {
	o := p.Options(rmdirUsage)
	for _, name := range o.Need(1, proc.Any) {
		for kind := ""; ; name, kind = parentOf(name), "directory " {
			if p.Meter.Work(10); o.Has("v") {
				p.Stdout.Println("rmdir: removing directory, ", q(name))
			}
			err := p.FS.Rmdir(name)
			if errors.Is(err, syscall.ENOTDIR) && strings.HasSuffix(name, "/") && isFolder(p, name) {
				err = errors.New("Symbolic link not followed")
			}
			if err != nil && (!o.Has("ignore-fail-on-non-empty") || !errors.Is(err, syscall.ENOTEMPTY)) {
				p.Warnf("failed to remove %s%s: %v", kind, q(name), err)
			}
			if err != nil || !o.Has("p") || !strings.Contains(strings.TrimRight(name, "/"), "/") {
				break
			}
		}
	}
	return nil
}
