package search

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/builtins/search/internal/filetype"
	"github.com/vsh/vsh/internal/text/fileinfo"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const fileUsage = `file [OPTION]... FILE...
Tell what kind of data each file holds. Text and the common binary formats are known.

  -b, --brief            leave out the names
  -i, --mime             print the media type and the encoding
      --mime-type        print only the first
      --mime-encoding    print only the second
  -L, --dereference      follow symlinks
  -h, --no-dereference   do not
  -f, --files-from=FILE  take the names from FILE
  -F, --separator=TEXT   print TEXT after each name, in place of :
  -N, --no-pad           do not line up the descriptions
  -0, --print0           print NUL after each name; given twice, after each answer too
  -E                     fail if a file cannot be read
  -n, -p, -S, --no-buffer, --preserve-date, --no-sandbox  ignored
  -r, --raw              print names as they are, as by default
      --version, -v      print the version
Unsupported: -s --special-files -z --uncompress -Z --uncompress-noreport -k --keep-going -m --magic-file -e --exclude --extension -C -c -l -P
`

func fileCommand(p *proc.Proc) error {
	o := p.Options(fileUsage)
	var names []string
	for _, list := range o.Values("f") {
		names = append(names, readLines(p, list)...)
	}
	if names = append(names, o.Args...); !o.Has("f") {
		o.Need(1, proc.Any)
	}
	width := 0
	for _, name := range names {
		width = max(width, utf8.RuneCountInString(name))
	}
	p.Meter.Reserve(8 * filetype.HeadSize)
	for _, name := range names {
		end := "\n"
		if len(o.Values("0")) > 1 {
			end = "\x00"
		}
		if end == "\x00" && !o.Has("b") {
			p.Stdout.Print(map[bool]string{true: "/dev/stdin", false: name}[name == "-"], end)
		} else if !o.Has("b") {
			p.Stdout.Print(map[bool]string{true: "/dev/stdin", false: name}[name == "-"], map[bool]string{true: "\x00"}[o.Has("0")], o.Value("F", ":"), " ")
			if !o.Has("N") {
				p.Stdout.Repeat(' ', width-utf8.RuneCountInString(name))
			}
		}
		t, err := identify(p, name, o.Last("L", "h") == "L")
		switch mime, encoding := o.Has("i", "mime-type"), o.Has("i", "mime-encoding"); {
		case encoding && !mime && strings.HasPrefix(t.Description, "broken "):
			p.Stdout.Print("ERROR: (null)", end)
			p.Status = 1
		case o.Has("E") && !mime && strings.HasPrefix(t.Description, "broken "):
			p.Stdout.Print("ERROR: ", t.Description, " (No such file or directory)", end)
			p.Status = 1
		case err != nil && o.Has("E"):
			p.Stdout.Print("ERROR: cannot stat `", name, "' (", proc.Reason(err), ")", end)
			p.Status = 1
		case err != nil:
			p.Stdout.Print("cannot open `", name, "' (", proc.Reason(err), ")", end)
		case mime && encoding && !strings.HasPrefix(t.Description, "broken "):
			p.Stdout.Print(t.MIME, "; charset=", t.Encoding, end)
		case mime:
			p.Stdout.Print(t.MIME, end)
		case encoding:
			p.Stdout.Print(t.Encoding, end)
		default:
			p.Stdout.Print(t.Description, end)
		}
	}
	return nil
}

func identify(p *proc.Proc, name string, follow bool) (filetype.Type, error) {
	stat := p.FS.Lstat
	if follow {
		stat = p.FS.Stat
	}
	if info, err := stat(name); name != "-" && (err != nil || !info.IsRegular()) {
		if err != nil {
			return filetype.Type{}, err
		}
		return identifySpecial(p, name, info), nil
	}
	in, err := p.Input(name)
	if err != nil {
		return filetype.Type{}, err
	}
	head := in.Take(filetype.HeadSize)
	tail := slices.Clone(head[max(0, len(head)-4):])
	if info, err := in.File.Stat(); err == nil && info.IsRegular() && info.Size() > filetype.HeadSize {
		_, _ = in.File.Disk().ReadAt(tail, info.Size()-4) // only a detail depends on it
	}
	if in.File.Disk() == nil {
		tail = nil // the end of a stream is not looked at
	}
	p.Meter.Scan(8 * len(head))
	t := filetype.Of(head, tail)
	if name == "-" && len(head) == 0 {
		t.MIME = "application/x-empty"
	}
	return t, in.Close()
}

func identifySpecial(p *proc.Proc, name string, info *vfs.Info) filetype.Type {
	description, mime := "character special", "chardevice"
	if major, minor := fileinfo.Device(info); major > 0 {
		description += fmt.Sprintf(" (%d/%d)", major, minor)
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		description, mime = map[bool]string{true: "sticky, "}[info.Mode()&fs.ModeSticky != 0]+"directory", "directory"
	case fs.ModeNamedPipe:
		description, mime = "fifo (named pipe)", "fifo"
	case fs.ModeSocket:
		description, mime = "socket", "socket"
	case fs.ModeSymlink:
		target, _ := p.FS.Readlink(name)
		description, mime = "symbolic link to "+target, "symlink"
		if _, err := p.FS.Stat(name); err != nil {
			description = "broken " + description
		}
	}
	return filetype.Type{Description: description, MIME: "inode/" + mime, Encoding: "binary"}
}
