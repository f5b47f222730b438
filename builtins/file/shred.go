package file

import (
	"cmp"
	"math"
	"os"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const shredUsage = `shred [OPTION]... FILE...
Overwrite files with random bytes. Checkpoints, and the host's copy until a commit, keep what was there.

  -n, --iterations=N  overwrite N times, not 3
  -z, --zero          then once more, with zeros
  -s, --size=SIZE     overwrite this many bytes
  -x, --exact         do not round a file's size up to a whole block
  -u                  then remove the files
      --remove[=HOW]  the same
  -f, --force         allow writing first, if need be
  -v, --verbose       tell of each step
Unsupported: --random-source
`

func shred(p *proc.Proc) error {
	o := p.Options(shredUsage)
	if len(o.Args) == 0 {
		p.Usagef("missing file operand")
	}
	size, ok := units.Size(o.Value("s", "0"))
	if !ok {
		p.Fatalf("invalid file size: %s", quote.Curly(o.Value("s", "")))
	}
	for _, name := range o.Args {
		if o.Has("f") && p.FS.Access(name, vfs.Writable) != nil {
			_ = p.FS.Chmod(name, 0o200) // opening it tells of any fault
		}
		file, err := p.FS.Open(name, os.O_WRONLY, 0)
		if err != nil {
			p.Warnf("%s: failed to open for writing: %v", quote.Name(name), err)
			continue
		}
		if info, err := p.FS.Stat(name); err == nil && !o.Has("s") {
			if size = info.Size(); !o.Has("x") {
				size = resize(size, '%', 4096)
			}
		}
		if err = cmp.Or(overwritePasses(p, o, file, name, size), file.Close()); err != nil {
			p.Warnf("%s: error writing: %v", quote.Name(name), err)
		} else if !o.Has("u", "remove") {
			continue
		} else if err = p.FS.Unlink(name); err != nil {
			p.Warnf("%s: failed to remove: %v", quote.Name(name), err)
		} else if o.Has("v") {
			p.Notef("%s: removed", quote.Name(name))
		}
	}
	return nil
}

func overwritePasses(p *proc.Proc, o *proc.Options, file *vfs.File, name string, size int64) error {
	var block [4096]byte
	random := min(o.Int("n", 3, 0, "number of passes"), math.MaxInt32-1)
	passes := random + min(1, len(o.Values("z")))
	for pass := 0; pass < passes && size > 0; pass++ {
		if kind := map[bool]string{true: "random", false: "000000"}[pass < random]; o.Has("v") {
			p.Notef("%s: pass %d/%d (%s)...", quote.Name(name), pass+1, passes, kind)
		}
		for at := int64(0); at < size; at += int64(len(block)) {
			if clear(block[:]); pass < random {
				p.Random(block[:])
			}
			p.Meter.Work(len(block) / 64)
			if _, err := file.WriteAt(block[:min(size-at, int64(len(block)))], at); err != nil {
				return err
			}
		}
	}
	return nil
}
