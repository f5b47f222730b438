package text

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const tailUsage = `tail [OPTION]... [FILE]...
Print the last 10 lines of each file. NUM may have a suffix such as K, MB or GiB.

  -c, --bytes=[+]NUM          print the last NUM bytes, or from byte NUM on
  -n, --lines=[+]NUM          print the last NUM lines, or from line NUM on
  -NUM                        the same as -n NUM, for one file
  -f                          go on printing what is added
      --follow[=HOW]          the same, by descriptor or by name
  -F                          the same as --follow=name --retry
      --retry                 keep trying to open a file
      --pid=PID               stop following when process PID ends
  -s, --sleep-interval=N      look for more every N seconds
      --max-unchanged-stats=N  ignored
  -q, --quiet, --silent       never print the files' names
  -v, --verbose               always print them
  -z, --zero-terminated       lines end in NUL
`

// modernTailArgs rewrites the old forms such as +5, -20f and -3c.
func modernTailArgs(args []string) []string {
	if len(args) < 2 || len(args[1]) < 2 || args[1][0] != '+' && args[1][0] != '-' {
		return args
	}
	if rest := args[2:]; len(rest) > 0 && rest[0] != "--" && (len(rest) > 1 || len(rest[0]) > 1 && rest[0][0] == '-') {
		return args
	}
	letters := strings.TrimLeft(args[1][1:], "0123456789")
	count := strings.TrimSuffix(args[1], letters)
	unit, follow := strings.CutSuffix(letters, "f")
	if len(count) == 1 {
		count += "10"
	}
	options := []string{args[0], "-c", count}
	switch {
	case unit == "" || unit == "l":
		options[1] = "-n"
	case unit == "b":
		options[2] += "b"
	case unit != "c" || args[1] == "-c":
		return args
	}
	if follow {
		options = append(options, "-f")
	}
	return append(options, args[2:]...)
}

// A tailed is a file that tail prints and may follow.
type tailed struct {
	name string
	in   *proc.Input // nil while it cannot be read
}

type tailer struct {
	p                      *proc.Proc
	headers, byName, retry bool
	shown                  *tailed
}

func tail(p *proc.Proc) error {
	p.Args = modernTailArgs(p.Args)
	o := p.Options(tailUsage)
	if option, given := o.Get("NUM"); given {
		p.Fatalf("option used in invalid context -- %c", option.Value[0])
	}
	part, following := parsePortion(p, o), o.Has("f", "F", "follow")
	if part.sign == '+' {
		part.count--
	} else if part.count == 0 && !following {
		return nil
	}
	t := tailer{p: p, headers: wantsHeaders(o), retry: o.Has("F", "retry"),
		byName: o.Has("F") || o.Choice("follow", "--follow", "descriptor", "descriptor", "name") == "name"}
	interval, ok := units.Duration(o.Value("s", "0.02"))
	if !ok {
		p.Fatalf("invalid number of seconds: %s", quote.Curly(o.Value("s", "")))
	}
	pid := o.Int("pid", 0, 0, "PID")
	var files []*tailed
	for i := range max(len(o.Args), 1) {
		f := &tailed{name: o.Arg(i, "-")}
		in, err := p.Input(f.name)
		if err != nil {
			if p.Warnf("cannot open %s for reading: %v", quote.Always(f.name), err); following {
				files = append(files, f)
			}
			continue
		}
		t.header(f)
		if printTail(part, in, p.Stdout); following && in.Err == nil && (in.File.Disk() != nil || f.name != "-") {
			f.in, files = in, append(files, f)
		} else if err := in.Close(); err != nil {
			p.Warnf("error reading %s: %v", quote.Always(displayName(f.name)), err)
		}
	}
	for len(files) > 0 {
		last := pid != 0 && p.Kill(pid, 0) != nil
		if !slices.ContainsFunc(files, func(f *tailed) bool { return f.in != nil || t.retry }) {
			return errors.New("no files remaining")
		}
		for _, f := range files {
			t.poll(f)
		}
		if last {
			break
		}
		if p.Sleep(max(interval, time.Millisecond)); p.Descriptor(1).Abandoned() {
			return proc.Exit(128 + proc.SIGPIPE)
		}
	}
	return nil
}

func printTail(part portion, in *proc.Input, w *proc.Writer) {
	if part.sign == '+' {
		part.skip(in, nil)
	} else if !part.seekLast(in.File) {
		w.Put(part.last(in, nil))
		return
	}
	in.CopyTo(w)
}

// seekLast moves to the final portion of a large file without reading what comes before, if it can.
func (part portion) seekLast(file *proc.File) bool {
	const step = 32 << 10
	info, err := file.Stat()
	if err != nil || !info.IsRegular() || info.Size() < 2*step || file.Disk() == nil {
		return false
	}
	start, _ := file.Seek(0, io.SeekCurrent)
	at := info.Size() - part.count
	if !part.bytes && part.count > 0 {
		buffer := make([]byte, step)
		at = info.Size() - 1 // the last delimiter starts no line
		for left := part.count; left > 0 && at > start; {
			block := buffer[:min(step, at-start)]
			at -= int64(len(block))
			if _, err := file.Seek(at, io.SeekStart); err != nil {
				return false
			}
			_, _ = io.ReadFull(file, block) // the reader that follows meets any error again
			for i := len(block); left > 0; {
				if i = lastIndexByte(block[:i], part.delim); i < 0 {
					break
				}
				if left--; left == 0 {
					at += int64(i) + 1
				}
			}
		}
	}
	_, err = file.Seek(max(at, start), io.SeekStart)
	return err == nil
}

func (t *tailer) header(f *tailed) {
	if t.headers && t.shown != f {
		printHeader(t.p.Stdout, f.name, t.shown == nil)
		t.shown = f
	}
}

func (t *tailer) poll(f *tailed) {
	if f.in != nil {
		at, _ := f.in.File.Seek(0, io.SeekCurrent)
		if info, err := f.in.File.Stat(); err == nil && info.IsRegular() && info.Size() < at {
			t.p.Notef("%s: file truncated", quote.Name(displayName(f.name)))
			_, _ = f.in.File.Seek(0, io.SeekStart)
		}
		if f.in.Resume(); !f.in.AtEnd() {
			t.header(f)
			f.in.CopyTo(t.p.Stdout)
		}
	}
	if f.name != "-" && (f.in == nil && t.retry || f.in != nil && t.byName) && t.reopen(f) {
		t.poll(f)
	}
}

// reopen follows a name to another file, and reports whether there is a new one.
func (t *tailer) reopen(f *tailed) bool {
	event := "appeared"
	if f.in != nil {
		named, err := t.p.FS.Stat(f.name)
		if open, _ := f.in.File.Stat(); err == nil && open != nil && named.Same(open) {
			return false
		}
		if event = "been replaced"; err != nil && t.retry {
			t.p.Notef("%s has become inaccessible: %v", quote.Always(f.name), err)
		} else if err != nil {
			t.p.Notef("%s: %v", quote.Name(f.name), err)
		}
		_ = f.in.Close()
	}
	if f.in, _ = t.p.Input(f.name); f.in != nil {
		t.p.Notef("%s has %s;  following new file", quote.Always(f.name), event)
	}
	return f.in != nil
}
