package text

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

const lineEndUsage = ` [OPTION]... [FILE]...
Convert line endings, in place or from standard input to standard output.

  -n, --newfile     the operands are pairs: a file to read, and one to write
  -o, --oldfile     convert in place, which is the default
  -k, --keepdate    keep the time of modification
  -f, --force       convert binary files too
  -s, --safe        skip them, which is the default
  -b, --keep-bom    keep a byte-order mark, as unix2dos does by default
  -r, --remove-bom  remove it, as dos2unix does by default
  -m, --add-bom     write one
  -l, --newline     double each converted line ending
  -F, --follow-symlink  convert the file that a symlink leads to
  -S, --skip-symlink    skip symlinks, which is the default
  -i[FLAGS], --info[=FLAGS]  only print counts of d (DOS), u (Unix) and m (Mac) endings, b (the mark) and t (text or binary); c lists what would change
  -q, --quiet       print no messages
Unsupported: -c --convmode -7 -u --keep-utf16 -R --replace-symlink -v --verbose
`

const byteOrderMark = "\xef\xbb\xbf"

type endingConverter struct {
	p     *proc.Proc
	o     *proc.Options
	toDOS bool
}

func dos2unix(p *proc.Proc) error {
	return endingConverter{p, p.Options("dos2unix" + lineEndUsage), false}.run()
}

func unix2dos(p *proc.Proc) error {
	return endingConverter{p, p.Options("unix2dos" + lineEndUsage), true}.run()
}

func (c endingConverter) notef(format string, args ...any) {
	if !c.o.Has("q") {
		c.p.Notef(format, args...)
	}
}

func (c endingConverter) run() error {
	names := c.o.Args
	if len(names) == 0 {
		if data, mark := c.decode(c.p.MustInput("-").All()); c.o.Has("i") {
			c.describe(data, mark, "")
		} else if converted, ok := c.convert(data, mark, "stdin"); ok {
			c.p.Stdout.Put(converted)
		} else if !c.o.Has("q") {
			return proc.Exit(1)
		}
	}
	for paired := c.o.Last("n", "o") == "n"; len(names) > 0; names = names[1:] {
		source := names[0]
		if paired && len(names) == 1 {
			return fmt.Errorf("target of file %s not specified in new-file mode", source)
		} else if paired {
			names = names[1:]
		}
		if err := c.file(source, names[0], paired); err != nil && !c.o.Has("q") {
			if c.p.Status = 1; errors.Is(err, fs.ErrNotExist) {
				c.p.Status = 2 // the errno
			}
		}
	}
	return nil
}

func (c endingConverter) file(source, target string, paired bool) error {
	if link, err := c.p.FS.Lstat(target); err == nil && link.IsSymlink() && c.o.Last("F", "S") != "F" && !c.o.Has("i") {
		c.notef("Skipping symbolic link %s.", target)
		return nil
	}
	info, err := c.p.FS.Stat(source)
	if err != nil {
		c.notef("%s: %v", source, err)
	}
	if err != nil || !info.IsRegular() {
		c.notef("Skipping %s, not a regular file.", source)
		return err
	}
	from, to, format := "file", "to", "Unix"
	if c.toDOS {
		format = "DOS"
	}
	if paired {
		to += " file " + target + " in"
	}
	var content []byte
	in, err := c.p.Input(source)
	if err == nil {
		content, err = in.All(), in.Close()
	}
	defer c.p.Meter.Release(cap(content))
	if data, mark := c.decode(content); err == nil && c.o.Has("i") {
		c.describe(data, mark, source)
		return nil
	} else if err == nil {
		converted, ok := c.convert(data, mark, source)
		defer c.p.Meter.Release(cap(converted))
		if !ok {
			return nil
		} else if strings.HasPrefix(mark, "UTF-16") {
			from, format = mark+" file", "UTF-8 "+format
		}
		err = overwrite(c.p, target, converted)
	}
	if err == nil && c.o.Has("k") {
		err = c.p.FS.Chtimes(target, info.AccessTime(), info.ModTime(), true)
	}
	if err != nil {
		c.notef("%s: %v", target, err)
		c.notef("problems converting file %s", source)
		return err
	}
	c.notef("converting %s %s %s %s format...", from, source, to, format)
	return nil
}

// decode returns the text after any byte-order mark, as UTF-8, and the name of the mark.
func (c endingConverter) decode(data []byte) (text []byte, mark string) {
	for _, name := range []string{"UTF-8", "UTF-16LE", "UTF-16BE"} {
		set, _ := findCharset(name)
		if rest, found := bytes.CutPrefix(data, set.encode(nil, '\ufeff')); found {
			if name == "UTF-8" {
				return rest, name
			}
			for len(rest) > 0 {
				r, size := set.decode(rest)
				if size <= 0 {
					return data, name // which is then taken for binary
				}
				text, rest = utf8.AppendRune(budget.Grow(c.p.Meter, text, utf8.UTFMax, 1), r), rest[size:]
			}
			return text, name
		}
	}
	return data, "no_bom"
}

func firstBinary(text []byte) int {
	return slices.IndexFunc(text, func(c byte) bool { return c < ' ' && c != '\n' && c != '\r' && c != '\t' && c != '\f' })
}

func (c endingConverter) convert(text []byte, mark, name string) (converted []byte, ok bool) {
	if i := firstBinary(text); i >= 0 && c.o.Last("f", "s") != "f" {
		c.notef("Binary symbol 0x%02X found at line %d", text[i], 1+bytes.Count(text[:i], []byte("\n")))
		c.notef("Skipping binary file %s", name)
		return nil, false
	}
	if keep := c.o.Last("b", "r", "m"); keep == "m" || mark != "no_bom" && (keep == "b" || keep == "" && c.toDOS) {
		converted = budget.Append(c.p.Meter, converted, byteOrderMark)
	}
	ending := "\n"
	if c.toDOS {
		ending = "\r\n"
	}
	if c.o.Has("l") {
		ending += ending
	}
	for line := range bytes.Lines(text) {
		body, ended := bytes.CutSuffix(line, []byte("\r\n"))
		if !ended && c.toDOS {
			body, ended = bytes.CutSuffix(line, []byte("\n"))
		}
		if converted = budget.Append(c.p.Meter, converted, body); ended {
			converted = budget.Append(c.p.Meter, converted, ending)
		}
	}
	return converted, true
}

func (c endingConverter) describe(text []byte, mark, name string) {
	dos, kind := bytes.Count(text, []byte("\r\n")), "text"
	unix, mac := bytes.Count(text, []byte("\n"))-dos, bytes.Count(text, []byte("\r"))-dos
	if firstBinary(text) >= 0 {
		kind = "binary"
	}
	flags := c.o.Value("i", "dumbt")
	if strings.Trim(flags, "dumbtc") != "" {
		c.p.Unsupported("--info=" + flags)
	}
	if strings.Contains(flags, "c") && (c.toDOS && unix == 0 || !c.toDOS && dos == 0 || kind == "binary" && !c.o.Has("f")) {
		return
	}
	line := ""
	for i, text := range []string{fmt.Sprintf("%6d", dos), fmt.Sprintf("%6d", unix), fmt.Sprintf("%6d", mac), fmt.Sprintf("%-8s", mark), fmt.Sprintf("%-6s", kind)} {
		if strings.Contains(flags, "dumbt"[i:i+1]) {
			line += "  " + text
		}
	}
	if line != "" && name != "" {
		line += "  "
	}
	c.p.Stdout.Println(line, name)
}
