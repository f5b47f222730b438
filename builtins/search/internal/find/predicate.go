package find

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/fileinfo"
	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// nameTest parses the tests that need no more than a listing gives, or returns nil.
func (f *finder) nameTest(word string) test {
	m, fold := f.p.Meter, strings.HasPrefix(word, "-i")
	pattern := func() *glob.Pattern {
		if fold {
			return glob.Compile(m, f.argument(), glob.Fold)
		}
		return glob.Compile(m, f.argument(), 0)
	}
	switch word {
	case "-name", "-iname":
		p := pattern()
		return func(n *proc.Node) bool { return p.Match(m, n.Name) }
	case "-path", "-ipath", "-wholename", "-iwholename":
		p := pattern()
		return func(n *proc.Node) bool { return p.Match(m, n.Path) }
	case "-lname", "-ilname":
		p := pattern()
		return func(n *proc.Node) bool { return n.Type == fs.ModeSymlink && p.Match(m, f.linkTarget(n)) }
	case "-regex", "-iregex":
		text := f.argument()
		re, err := regex.Compile(m, text, regex.Options{Syntax: f.syntax, IgnoreCase: fold, Whole: true, Bytes: !f.p.UTF8()})
		if err != nil {
			f.p.Fatalf("failed to compile regular expression '%s': %v", text, err)
		}
		return func(n *proc.Node) bool { return re.MatchString(n.Path) }
	case "-type":
		letters := f.typeLetters()
		return func(n *proc.Node) bool { return strings.IndexByte(letters, typeLetter(n.Type)) >= 0 }
	case "-xtype":
		letters := f.typeLetters()
		return func(n *proc.Node) bool { return strings.IndexByte(letters, f.otherType(n)) >= 0 }
	case "-false", "-nouser", "-nogroup":
		return func(*proc.Node) bool { return false }
	}
	return nil
}

func (f *finder) linkTarget(n *proc.Node) (target string) {
	if n.Type == fs.ModeSymlink {
		target, _ = f.p.FS.Readlink(n.Path) // one that has just gone has none
	}
	return target
}

func typeLetter(mode fs.FileMode) byte {
	if mode.IsRegular() {
		return 'f'
	}
	return filemode.TypeLetter(mode)
}

// otherType follows a link that the walk did not, and the other way round.
func (f *finder) otherType(n *proc.Node) byte {
	stat := f.p.FS.Stat
	if f.follow == proc.FollowAll || f.follow == proc.FollowRoot && n.Depth == 0 {
		stat = f.p.FS.Lstat
	}
	if info, err := stat(n.Path); err == nil {
		return typeLetter(info.Mode())
	}
	return typeLetter(n.Type)
}

func (f *finder) typeLetters() string {
	arg := f.argument()
	if arg == "" {
		f.p.Fatalf("Arguments to %s should contain at least one letter", f.last)
	}
	for i, c := range []byte(arg) {
		switch {
		case i%2 == 1 && c != ',':
			f.p.Fatalf("Must separate multiple arguments to %s using: ','", f.last)
		case i%2 == 1 && i == len(arg)-1:
			f.p.Fatalf("Last file type in list argument to %s is missing, i.e., list is ending on: ','", f.last)
		case i%2 == 0 && strings.IndexByte("bcdpfls", c) < 0:
			f.p.Fatalf("Unknown argument to %s: %c", f.last, c)
		case i%2 == 0 && strings.IndexByte(arg, c) < i:
			f.p.Fatalf("Duplicate file type '%c' in the argument list to %s.", c, f.last)
		}
	}
	return arg
}

// cutSign splits +n, -n or n into the result that a comparison with n must have, and n.
func cutSign(arg string) (order int, rest string) {
	if rest, more := strings.CutPrefix(arg, "+"); more {
		return 1, rest
	} else if rest, less := strings.CutPrefix(arg, "-"); less {
		return -1, rest
	}
	return 0, arg
}

func (f *finder) compared(value func(*vfs.Info) uint64) test {
	arg := f.argument()
	order, digits := cutSign(arg)
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		f.invalid(arg)
	}
	return f.onInfo(func(info *vfs.Info) bool { return cmp.Compare(value(info), n) == order })
}

func owner(uid int) string {
	if uid == 0 {
		return "root"
	}
	return "user"
}

func (f *finder) infoTest(word string) test {
	switch word {
	case "-size":
		return f.size()
	case "-perm":
		return f.permissions()
	case "-empty":
		isEmptyFile := f.onInfo(func(info *vfs.Info) bool { return info.Size() == 0 })
		return func(n *proc.Node) bool {
			return n.IsDir() && f.isEmptyFolder(n) || n.Type.IsRegular() && isEmptyFile(n)
		}
	case "-readable", "-writable", "-executable":
		want := vfs.Executable << strings.IndexByte("ewr", word[1])
		return func(n *proc.Node) bool { return f.p.FS.Access(n.Path, want) == nil }
	case "-links":
		var name string
		holds := f.compared(func(info *vfs.Info) uint64 { return uint64(fileinfo.Links(f.p, name, info)) })
		return func(n *proc.Node) bool {
			name = n.Path
			return holds(n)
		}
	case "-inum":
		return f.compared(func(info *vfs.Info) uint64 { return info.Ino })
	case "-uid", "-gid":
		return f.compared(func(info *vfs.Info) uint64 { return uint64(info.UID) })
	case "-user", "-group":
		name := f.argument()
		uid, err := strconv.Atoi(name)
		if err != nil && name != "root" && name != "user" {
			f.p.Fatalf("%s is not the name of %s", quote.Curly(name), map[string]string{"-user": "a known user", "-group": "an existing group"}[word])
		}
		return f.onInfo(func(info *vfs.Info) bool { return err == nil && info.UID == uid || owner(info.UID) == name })
	case "-samefile":
		return f.onInfo(f.reference().Same)
	}
	return nil
}

func (f *finder) isEmptyFolder(n *proc.Node) bool {
	entries, err := f.p.FS.ReadDir(n.Path)
	if f.p.Meter.Work(len(entries)); err != nil {
		f.warn(n, err)
	}
	return err == nil && len(entries) == 0
}

// reference describes the file that the next argument names.
func (f *finder) reference() *vfs.Info {
	n, err := f.p.Root(f.argument(), f.follow)
	if err != nil {
		f.p.Fatalf("%s: %v", quote.Curly(n.Path), err)
	}
	return f.info(n)
}

func (f *finder) size() test {
	arg := f.argument()
	if arg == "" {
		f.p.Fatalf("invalid null argument to -size")
	}
	order, digits := cutSign(arg)
	unit, last := int64(512), arg[len(arg)-1]
	if i := strings.IndexByte("cwbkMG", last); i >= 0 {
		unit, digits = [...]int64{1, 2, 512, 1 << 10, 1 << 20, 1 << 30}[i], digits[:len(digits)-1]
	} else if last < '0' || last > '9' {
		f.p.Fatalf("invalid -size type `%c'", last)
	}
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		f.p.Fatalf("Invalid argument `%s' to -size", arg)
	}
	return f.onInfo(func(info *vfs.Info) bool { return cmp.Compare(uint64((info.Size()+unit-1)/unit), n) == order })
}

func (f *finder) permissions() test {
	arg := f.argument()
	text, all := strings.CutPrefix(arg, "-")
	text, some := strings.CutPrefix(text, "/")
	change, ok := filemode.Parse(text)
	if !ok || len(arg) > 1 && arg[0] == '+' && arg[1] >= '0' && arg[1] < '8' {
		f.p.Fatalf("invalid mode %s", quote.Curly(arg))
	}
	return f.onInfo(func(info *vfs.Info) bool {
		have, want := vfs.UnixMode(info.Mode()), change.Apply(0, info.IsDir(), 0)
		return have == want || (all || some) && have&want == want || some && have&want != 0
	})
}

func (f *finder) timeTest(word string) test {
	const day = 24 * 60 * 60
	which, origin := word[1], f.dayEnd
	age := func(info *vfs.Info) float64 { return origin.Sub(fileinfo.Time(info, string(which))).Seconds() }
	switch word {
	case "-atime", "-ctime", "-mtime":
		return f.aged(day, 1, age)
	case "-amin", "-cmin", "-mmin":
		return f.aged(60, 0, age)
	case "-used":
		return f.aged(day, 0, func(info *vfs.Info) float64 { return info.AccessTime().Sub(info.ChangeTime()).Seconds() })
	case "-newer", "-anewer", "-cnewer":
		return f.newer(which, f.reference().ModTime())
	}
	xy, ok := strings.CutPrefix(word, "-newer")
	switch {
	case !ok || len(xy) != 2:
		return nil
	case strings.Contains(xy, "B"):
		f.p.Unsupported(word)
	case strings.Trim(xy[:1], "acm") != "" || strings.Trim(xy[1:], "acmt") != "":
		f.p.Fatalf("invalid predicate `%s'", word)
	case xy[1] != 't':
		return f.newer(xy[0], fileinfo.Time(f.reference(), xy[1:]))
	}
	text := f.argument()
	t, ok := datetime.Parse(text, f.now)
	if !ok {
		f.p.Fatalf("I cannot figure out how to interpret %s as a date or time", quote.Curly(text))
	}
	return f.newer(xy[0], t)
}

func (f *finder) newer(which byte, than time.Time) test {
	return f.onInfo(func(info *vfs.Info) bool { return fileinfo.Time(info, string(which)).After(than) })
}

// aged compares an age in seconds with the next argument in units. An age of n days lasts until
// n+1 are over, but one of n minutes only until n are; slack is that difference.
func (f *finder) aged(unit, slack float64, age func(*vfs.Info) float64) test {
	arg := f.argument()
	order, digits := cutSign(arg)
	n, err := strconv.ParseFloat(digits, 64)
	if errors.Is(err, strconv.ErrSyntax) || math.IsNaN(n) {
		f.invalid(arg)
	}
	end := (n + slack) * unit
	return f.onInfo(func(info *vfs.Info) bool {
		switch seconds := age(info); order {
		case -1:
			return seconds < n*unit+slack
		case 1:
			return seconds > end
		default:
			return seconds >= end-unit && seconds < end
		}
	})
}
