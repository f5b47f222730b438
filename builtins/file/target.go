package file

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/vsh/vsh/proc"
)

// targetOptions are those that cp, mv, ln and install share.
const targetOptions = `  -b                          keep a backup of each file that is replaced
      --backup[=CONTROL]      the same, named as none, simple, numbered or existing says
  -S, --suffix=SUFFIX         end the names of backups with SUFFIX, not ~
  -t, --target-directory=DIR  put all the operands in DIR
  -T, --no-target-directory   never take the last operand as a folder to put them in
  -v, --verbose               say what is done
`

// splitTarget returns the sources and the target, and whether that is a folder to put them in.
func splitTarget(p *proc.Proc, o *proc.Options, follow bool) (sources []string, target string, into bool) {
	check := func(name string) error {
		info, err := statFile(p, name, follow || o.Has("t"))
		if err == nil && !info.IsDir() {
			return syscall.ENOTDIR
		}
		return err
	}
	switch n := len(o.Args); {
	case n == 0:
		p.Usagef("missing file operand")
	case len(o.Values("t")) > 1:
		p.Fatalf("multiple target directories specified")
	case o.Has("t") && o.Has("T") && p.Name() == "ln":
		p.Fatalf("cannot combine --target-directory and --no-target-directory")
	case o.Has("t") && o.Has("T"):
		p.Fatalf("cannot combine --target-directory (-t) and --no-target-directory (-T)")
	case o.Has("t"):
		if err := check(o.Value("t", "")); err != nil {
			p.Fatalf("target directory %s: %v", q(o.Value("t", "")), err)
		}
		return o.Args, o.Value("t", ""), true
	case n == 1:
		p.Usagef("missing destination file operand after %s", q(o.Args[0]))
	case n > 2 && o.Has("T"):
		p.Usagef("extra operand %s", q(o.Args[2]))
	}
	sources, target = o.Args[:len(o.Args)-1], o.Args[len(o.Args)-1]
	err := check(target)
	if err != nil && len(sources) > 1 {
		p.Fatalf("target %s: %v", q(target), err)
	}
	return sources, target, err == nil && !o.Has("T")
}

// targetName returns where a source goes.
func targetName(source, target string, into bool) string {
	if !into {
		return target
	}
	if name := path.Base(source); name != ".." && name != "/" {
		return proc.JoinPath(target, name)
	}
	return proc.JoinPath(target, ".")
}

// A backupRule names the backups of files that are replaced. The zero rule keeps none.
type backupRule struct {
	suffix             string
	numbered, existing bool
}

func parseBackup(p *proc.Proc, o *proc.Options) backupRule {
	if !o.Has("b", "backup", "S") {
		return backupRule{}
	}
	control := cmp.Or(o.Value("backup", ""), p.Getenv("VERSION_CONTROL"), "existing")
	control = p.Choose("backup type", control, "none off", "simple never", "existing nil", "numbered t")
	if control == "none" {
		return backupRule{}
	}
	suffix := o.Value("S", p.Getenv("SIMPLE_BACKUP_SUFFIX"))
	if suffix == "" || strings.Contains(suffix, "/") {
		suffix = "~"
	}
	return backupRule{suffix, control == "numbered", control == "existing"}
}

// name returns what the backup of a file is to be called.
func (b backupRule) name(p *proc.Proc, file string) string {
	file, highest := strings.TrimRight(file, "/"), 0
	if b.numbered || b.existing {
		entries, _ := p.FS.ReadDir(parentOf(file))
		p.Meter.Work(len(entries))
		for _, entry := range entries {
			if rest, ok := strings.CutPrefix(entry.Name, path.Base(file)+".~"); ok && strings.HasSuffix(rest, "~") {
				n, _ := strconv.Atoi(rest[:len(rest)-1])
				highest = max(highest, n)
			}
		}
	}
	if b.numbered || highest > 0 {
		return fmt.Sprintf("%s.~%d~", file, highest+1)
	}
	return file + b.suffix
}

// sameEntry reports whether two paths are one name in one folder.
func sameEntry(p *proc.Proc, a, b string) bool {
	dirA, errA := p.FS.Stat(parentOf(a))
	dirB, errB := p.FS.Stat(parentOf(b))
	return errA == nil && errB == nil && dirA.Same(dirB) && path.Base(a) == path.Base(b)
}

// replace makes a file under a passing name and renames it to name, so that a failure leaves what was there.
func replace(p *proc.Proc, name string, create func(temporary string) error) error {
	temporary := proc.JoinPath(parentOf(name), "vsh"+randomName(p, 10))
	err := create(temporary)
	if err == nil {
		err = p.FS.Rename(temporary, name)
	}
	if !errors.Is(err, syscall.EEXIST) {
		_ = p.FS.Unlink(temporary) // mostly it is gone
	}
	return err
}
