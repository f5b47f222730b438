package bytes

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

// parseLine reads a line of a list of sums. A digest without a tag takes the one that the line names.
func (d digest) parseLine(line string) (_ digest, sum, name string, ok bool) {
	line, escaped := strings.CutPrefix(strings.TrimLeft(line, " \t"), `\`)
	head, rest, _ := strings.Cut(line, "(")
	tag, length, sized := strings.Cut(strings.TrimSuffix(head, " "), "-")
	if end := strings.LastIndexByte(rest, ')'); end >= 0 && (tag == d.tag || d.tag == "" || d.bySize && strings.HasPrefix(tag, "SHA")) {
		name = rest[:end]
		sum, ok = strings.CutPrefix(strings.TrimLeft(rest[end+1:], " \t"), "=")
		d, sum = digest{tag: tag}, strings.TrimLeft(sum, " \t")
		if sized {
			d.size = len(sum) / 2
			ok = ok && length == strconv.Itoa(8*d.size)
		}
	} else if end := strings.IndexAny(line, " \t"); end > 0 {
		sum, name, d.size, ok = line[:end], line[end+1:], end/2, true
		if d.bySize && end > 40 {
			d.tag = "SHA" + strconv.Itoa(4*end)
		}
		if len(name) > 1 && (name[0] == ' ' || name[0] == '*') {
			name = name[1:]
		}
	}
	if escaped {
		name = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r").Replace(name)
	}
	h := d.new()
	name, _, _ = strings.Cut(name, "\x00")
	sum, _, _ = strings.Cut(strings.ToLower(sum), "\x00")
	return d, sum, name, ok && name != "" && h != nil && len(sum) == 2*h.Size() && strings.Trim(sum, "0123456789abcdef") == ""
}

func (d digest) check(p *proc.Proc, o *proc.Options) error {
	switch {
	case o.Has("z"):
		p.Usagef("the --zero option is not supported when verifying checksums")
	case o.Has("tag") && p.Name() != "cksum":
		p.Usagef("the --tag option is meaningless when verifying checksums")
	case o.Has("b", "t"):
		p.Usagef("the --binary and --text options are meaningless when verifying checksums")
	}
	p.EachInput(o.Args, func(list *proc.Input) { d.checkList(p, o, list) })
	return nil
}

func (d digest) checkList(p *proc.Proc, o *proc.Options, list *proc.Input) {
	mode, listName := o.Last("quiet", "status", "w"), quote.Name(list.Name)
	if list.Name == "-" {
		listName = quote.Name("standard input")
	}
	var number, wellFormed, malformed, unread, wrong, right int
	for line := range list.Lines('\n') {
		line = bytes.TrimSuffix(line, []byte("\r"))
		if number++; len(line) == 0 || line[0] == '#' {
			continue
		}
		p.Meter.Fit(budget.Times(len(line), 3))
		algorithm, want, name, ok := d.parseLine(string(line))
		if !ok || name == "-" && list.Name == "-" {
			if malformed++; mode == "w" {
				p.Notef("%s: %d: improperly formatted %s checksum line", listName, number, cmp.Or(d.tag, "CRC"))
			}
			continue
		}
		wellFormed++
		got, verdict := "", "OK"
		in, err := p.Input(name)
		if err == nil {
			got, err = algorithm.of(in), in.Close()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist) && o.Has("ignore-missing"):
			continue
		case err != nil:
			p.Notef("%s: %v", quote.Name(name), err)
			unread, verdict = unread+1, "FAILED open or read"
		case got != want:
			wrong, verdict = wrong+1, "FAILED"
		default:
			right++
		}
		if mark, escaped := escapeName(name); strings.Contains(name, "\n") {
			name = mark + escaped
		}
		if mode != "status" && (mode != "quiet" || verdict != "OK") {
			p.Stdout.Println(name, ": ", verdict)
		}
	}
	if right == 0 || unread+wrong > 0 || malformed > 0 && o.Has("strict") {
		p.Status = 1
	}
	if wellFormed == 0 && list.Err == nil {
		p.Notef("%s: no properly formatted checksum lines found", listName)
	}
	if wellFormed == 0 || mode == "status" {
		return
	}
	warn := func(n int, one, many, fault string) {
		if n == 1 {
			many = one
		}
		if n > 0 {
			p.Notef("WARNING: %d %s %s", n, many, fault)
		}
	}
	warn(malformed, "line is", "lines are", "improperly formatted")
	warn(unread, "listed file", "listed files", "could not be read")
	if warn(wrong, "computed checksum", "computed checksums", "did NOT match"); right == 0 && o.Has("ignore-missing") {
		p.Notef("%s: no file was verified", listName)
	}
}
