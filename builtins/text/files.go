package text

import (
	"os"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

// operandsOrList returns the files that --files0-from lists, or else the operands, or else "-".
func operandsOrList(p *proc.Proc, o *proc.Options, cannotOpen string) (names []string) {
	list, given := o.Get("files0-from")
	switch {
	case !given && len(o.Args) == 0:
		return []string{"-"}
	case !given:
		return o.Args
	case len(o.Args) > 0:
		p.Usagef("extra operand %s\nfile operands cannot be combined with --files0-from", quote.Always(o.Args[0]))
	}
	text, err := p.ReadFile(list.Value)
	if err != nil {
		p.Fatalf(cannotOpen+": %v", quote.Always(list.Value), err)
	}
	if text == "" {
		return nil
	}
	p.Meter.Reserve(budget.Times(strings.Count(text, "\x00"), 16))
	return strings.Split(strings.TrimSuffix(text, "\x00"), "\x00")
}

// overwrite makes the chunks the content of a file, or leaves the file as it was if they do not fit.
func overwrite(p *proc.Proc, name string, chunks ...[]byte) error {
	file, err := p.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.IsRegular() {
		for _, chunk := range chunks {
			if _, err := file.Write(chunk); err != nil {
				return err
			}
		}
		return nil
	}
	// The part past the old end is written first, as only that needs room. Nothing here can be interrupted.
	disk, size := file.Disk(), int64(0)
	for _, growing := range []bool{true, false} {
		size = 0
		for _, chunk := range chunks {
			old := min(max(info.Size()-size, 0), int64(len(chunk)))
			part, at := chunk[:old], size
			if size += int64(len(chunk)); growing {
				part, at = chunk[old:], at+old
			}
			if len(part) == 0 {
				continue
			}
			if _, err := disk.WriteAt(part, at); err != nil {
				_ = disk.Truncate(info.Size())
				return err
			}
		}
	}
	return disk.Truncate(size)
}

// redirect sends standard output to a file, unless its name is "-".
func redirect(p *proc.Proc, name string) {
	if name == "-" {
		return
	}
	file, err := p.Create(name)
	if err == nil {
		err = p.SetFile(1, file)
	}
	if err != nil {
		p.Fatalf("%s: %v", quote.Name(name), err)
	}
}

// finish closes an input without which the command cannot go on.
func finish(p *proc.Proc, in *proc.Input) {
	if err := in.Close(); err != nil {
		p.Fatalf("%s: %v", quote.Name(in.Name), err)
	}
}

// eachPlainInput is EachInput for the commands that are not GNU's, and do not quote names.
func eachPlainInput(p *proc.Proc, names []string, cannotOpen string, use func(*proc.Input)) {
	if len(names) == 0 {
		names = []string{"-"}
	}
	for _, name := range names {
		if in, err := p.Input(name); err != nil {
			p.Warnf(cannotOpen, name, err)
		} else if use(in); in.Close() != nil {
			p.Warnf("%s: %v", name, in.Err)
		}
	}
}

// writeFile makes a file, and gives write a writer on it.
func writeFile(p *proc.Proc, name string, write func(*proc.Writer)) {
	file, err := p.Create(name)
	if err != nil {
		p.Fatalf("%s: %v", quote.Name(name), err)
	}
	w := p.NewWriter(file)
	write(w)
	_, _ = w.Close(), file.Close()
}
