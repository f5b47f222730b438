package file

import (
	"cmp"
	"errors"
	"path"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const realpathUsage = `realpath [OPTION]... FILE...
Print each absolute path, without symlinks. All but its last part must exist.

  -e, --canonicalize-existing  every part must exist
  -m, --canonicalize-missing   no part need exist
  -L, --logical                resolve .. before symlinks
  -P, --physical               resolve symlinks as they come
  -s, --strip, --no-symlinks   leave symlinks as they are
  -q, --quiet                  say nothing of errors
      --relative-to=DIR        print the way from DIR
      --relative-base=DIR      do so only for paths below DIR
  -z, --zero                   end each result with NUL
`

func realpath(p *proc.Proc) error {
	o := p.Options(realpathUsage)
	names, need, links := o.Need(1, proc.Any), o.Last("e", "m"), o.Last("L", "P", "s")
	resolve := func(name string) (string, error) {
		name, err := canonical(p, name, need, links == "" || links == "P")
		if err == nil && links == "L" {
			return canonical(p, name, need, true)
		}
		return name, err
	}
	folder := func(option string) string {
		if !o.Has(option) {
			return ""
		}
		dir, err := resolve(o.Value(option, ""))
		if err == nil && need == "e" && !isFolder(p, dir) {
			err = syscall.ENOTDIR
		}
		if err != nil {
			p.Fatalf("%s: %v", quote.Name(o.Value(option, "")), err)
		}
		return dir
	}
	base := folder("relative-base")
	from := cmp.Or(folder("relative-to"), base)
	for _, name := range names {
		resolved, err := resolve(name)
		if err != nil {
			if p.Status = 1; !o.Has("q") {
				p.Notef("%s: %v", quote.Name(name), err)
			}
			continue
		}
		if from != "" && isWithin(from, base) && isWithin(resolved, base) {
			resolved = relativePath(from, resolved)
		}
		p.Stdout.Print(resolved)
		p.Stdout.Byte(o.Delimiter("z"))
	}
	return nil
}

func isWithin(name, dir string) bool {
	return strings.HasPrefix(name+"/", strings.TrimSuffix(dir, "/")+"/")
}

// relativePath returns the way between two clean absolute paths.
func relativePath(from, to string) string {
	up := ""
	for ; !isWithin(to, from); from = path.Dir(from) {
		up += "../"
	}
	return path.Clean("./" + up + to[len(from):])
}

// canonical makes a path absolute and clean. With need "e" all its parts must exist, with "m" none, and else all but the last.
func canonical(p *proc.Proc, name, need string, followLinks bool) (string, error) {
	const maxLinks, maxLength = 40, 1 << 16
	if name == "" {
		return "", syscall.ENOENT
	}
	done := p.FS.Dir()
	for links := 0; name != ""; {
		if name[0] == '/' {
			done = "/"
		}
		part, rest, slash := strings.Cut(strings.TrimLeft(name, "/"), "/")
		parent := done
		if done, name = path.Join(done, part), strings.TrimLeft(rest, "/"); len(done) > maxLength {
			return "", syscall.ENAMETOOLONG
		}
		p.Meter.Scan(len(done))
		info, err := statFile(p, done, !followLinks)
		if err == nil && info.IsSymlink() {
			var target string
			if target, err = p.FS.Readlink(done); err == nil && links < maxLinks {
				if links++; slash {
					target += "/" + name
				}
				done, name = parent, target
				continue
			}
			err = cmp.Or(err, error(syscall.ELOOP))
		} else if err == nil && slash && !info.IsDir() {
			err = syscall.ENOTDIR
		}
		mayLack := need == "" && (name == "" || !followLinks && !strings.HasPrefix(name+"/", "../"))
		if err != nil && need != "m" && (!mayLack || !errors.Is(err, syscall.ENOENT)) {
			return "", err
		}
	}
	return done, nil
}
