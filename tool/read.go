package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/textfile"
	"github.com/vsh/vsh/proc"
)

const (
	defaultLines = 2000
	maxLineChars = 2000
	// maxImage is what still fits, as base64, in the 5 MB that providers take.
	maxImage = 3_750_000
)

type readArgs struct {
	Path   string `json:"file_path" min:"1" about:"Absolute, or relative to bash's working folder."`
	Offset int    `json:"offset,omitempty" min:"0" about:"The first line to read, counting from 1."`
	Limit  int    `json:"limit,omitempty" min:"1" about:"How many lines to read; 2000 by default."`
}

// readFile has no structured result: clients that find one show the model only that, and no image.
func (s *Set) readFile(ctx context.Context, args readArgs) Result {
	var image *Image
	result := s.onFile(ctx, readFileTool, args.Path, func(p *proc.Proc, name string) (string, error) {
		info, err := p.FS.Stat(name)
		if err != nil {
			return "", err
		}
		if info.IsDir() {
			return s.listFolder(p, name)
		}
		if err := needRegular(info); err != nil {
			return "", err
		}
		in, err := p.Input(name)
		if err != nil {
			return "", err
		}
		kind := imageType(in.Peek(12))
		if kind == "" {
			return s.readLines(p, in, args)
		}
		if info.Size() > maxImage {
			return "", fmt.Errorf("the image has %d bytes, and a model can be shown at most %d", info.Size(), maxImage)
		}
		image = &Image{MIMEType: kind, Data: in.All()}
		return fmt.Sprintf("[%s, %d bytes]", kind, len(image.Data)), in.Close()
	})
	result.Structured = nil
	if !result.IsError {
		result.Image = image
	}
	return result
}

// imageType knows the formats that all providers take.
func imageType(head []byte) string {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\x89PNG\r\n\x1a\n"):
		return "image/png"
	case starts("\xff\xd8\xff"):
		return "image/jpeg"
	case starts("GIF87a"), starts("GIF89a"):
		return "image/gif"
	case starts("RIFF") && len(head) >= 12 && string(head[8:12]) == "WEBP":
		return "image/webp"
	}
	return ""
}

// readLines numbers lines as cat -n does. It holds only those, unless the file has to be decoded.
func (s *Set) readLines(p *proc.Proc, in *proc.Input, args readArgs) (string, error) {
	if textfile.HasMark(string(in.Peek(3))) {
		data := in.Text()
		if err := in.Close(); err != nil {
			return "", err
		}
		p.Meter.Fit(budget.Times(len(data), 4))
		in = p.NewInput(p.Text(textfile.Decode(data).Text), args.Path)
	}
	const sample = 8000 // as git takes
	if bytes.IndexByte(in.Peek(sample), 0) >= 0 {
		return "", errors.New("it is binary, and no PNG, JPEG, GIF or WebP image; look at it with file, strings or xxd")
	}
	first := max(args.Offset, 1)
	var text strings.Builder
	count, last := 0, 0
	for line := range in.Lines('\n') {
		count++
		if count >= first && count-first < cmp.Or(args.Limit, defaultLines) && text.Len() < s.outputLimit() {
			fmt.Fprintf(&text, "%6d\t%s\n", count, s.shownLine(p, line))
			last = count
		}
	}
	switch err := in.Close(); {
	case err != nil:
		return "", err
	case count == 0:
		return "[the file is empty]", nil
	case last == 0:
		return "", fmt.Errorf("the file has only %d lines", count)
	case last < count:
		fmt.Fprintf(&text, "[lines %d to %d of %d]\n", first, last, count)
	}
	return printable(text.String()), nil
}

func (s *Set) shownLine(p *proc.Proc, line []byte) string {
	p.Meter.Fit(budget.Times(len(line), 2))
	text := strings.TrimSuffix(string(line), "\r")
	if len(text) <= maxLineChars {
		return text
	}
	text = s.config.Policy.Redact(text) // a secret that the cut halves would not be known
	if start := firstChars(text, maxLineChars); len(start) < len(text) {
		return fmt.Sprintf("%s[%d more bytes]", start, len(text)-len(start))
	}
	return text
}

// listFolder names what is in a folder and in its own folders, but for what lies in hidden ones.
func (s *Set) listFolder(p *proc.Proc, dir string) (string, error) {
	entries, err := p.FS.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if !entry.Type.IsDir() {
			names = append(names, entry.Name)
			continue
		}
		names = append(names, entry.Name+"/")
		if strings.HasPrefix(entry.Name, ".") {
			continue
		}
		inner, _ := p.FS.ReadDir(path.Join(dir, entry.Name)) // its name is shown even so
		const most = 20
		for _, child := range inner[:min(len(inner), most)] {
			name := entry.Name + "/" + child.Name
			if child.Type.IsDir() {
				name += "/"
			}
			names = append(names, name)
		}
		if len(inner) > most {
			names = append(names, fmt.Sprintf("%s/[%d more]", entry.Name, len(inner)-most))
		}
	}
	var text strings.Builder
	for i, name := range names {
		if text.Len() >= s.outputLimit() {
			fmt.Fprintf(&text, "[%d more]\n", len(names)-i)
			break
		}
		if quote.HasUnprintable(name) {
			name = quote.ANSIC(name)
		}
		text.WriteString(name + "\n")
	}
	return cmp.Or(text.String(), "[the folder is empty]"), err
}
