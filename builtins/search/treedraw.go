package search

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/vfs"
)

func (t *treeDrawer) formatSize(size int64) string {
	if !t.o.Has("h", "si") {
		return fmt.Sprintf("%11d", size)
	}
	base, letters := 1024.0, "KMGTPE"
	if t.o.Has("si") {
		base, letters = 1000, "kMGTPE"
	}
	value := float64(size) / base
	for ; value >= base; value /= base {
		letters = letters[1:]
	}
	if value < 1 {
		return fmt.Sprintf("%4d", size)
	} else if value < 10 {
		return fmt.Sprintf("%3.1f%c", value, letters[0])
	}
	return fmt.Sprintf("%3.0f%c", value, letters[0])
}

// details calls show for each that was asked for, as text and as members of a JSON object.
func (t *treeDrawer) details(e *treeEntry, show func(text, members string)) {
	if e.info == nil {
		return
	}
	o, owner := t.o, map[bool]string{true: "root", false: "user"}[e.info.UID == 0]
	if mode := filemode.String(e.info.Mode()); o.Has("p") {
		show(mode, fmt.Sprintf(`"mode":"%04o","prot":"%s"`, vfs.UnixMode(e.info.Mode()), mode))
	}
	if o.Has("u") {
		show(owner+"    ", `"user":"`+owner+`"`)
	}
	if o.Has("g") {
		show(owner+"    ", `"group":"`+owner+`"`)
	}
	if size := t.formatSize(e.size); o.Has("h", "si") {
		show(size, `"size":"`+strings.TrimSpace(size)+`"`)
	} else if o.Has("s", "du") {
		show(size, `"size":`+strings.TrimSpace(size))
	}
	if o.Has("D", "timefmt") {
		when, format := e.time(o.Has("c")), "%b %e %H:%M"
		if age := t.p.Now().Sub(when); age < 0 || age > 6*31*24*time.Hour {
			format = "%b %e  %Y"
		}
		text := datetime.Format(t.p.Meter, o.Value("timefmt", format), when.In(datetime.Zone(t.p.Getenv("TZ"))))
		show(text, `"time":`+jsonString(text))
	}
}

func (t *treeDrawer) label(e *treeEntry) string {
	if e.Depth == 0 || t.o.Has("f") {
		return e.Path
	}
	return e.Name
}

// name returns a name as it is shown, with the mark of what it stands for.
func (t *treeDrawer) name(name string, info *vfs.Info) string {
	var shown []byte
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError || !t.p.UTF8() {
			r, size = rune(name[0]), 1
		}
		switch {
		case t.o.Has("N") || quote.Printable(r) && (size > 1 || r < utf8.RuneSelf):
			shown = append(shown, name[:size]...)
		case t.o.Has("q"):
			shown = append(shown, '?')
		default:
			shown = fmt.Appendf(shown, `\%03o`, r)
		}
		name = name[size:]
	}
	if name = string(shown); t.o.Has("Q") {
		name = `"` + name + `"`
	}
	switch {
	case info == nil || !t.o.Has("F"):
	case info.IsDir() && !t.o.Has("d"):
		name += "/"
	case info.Mode()&fs.ModeNamedPipe != 0:
		name += "|"
	case info.IsRegular() && info.Mode()&0o111 != 0:
		name += "*"
	}
	return name
}

func (t *treeDrawer) draw(e *treeEntry, beside, below string) {
	var details []string
	t.details(e, func(text, _ string) { details = append(details, text) })
	if t.out.Print(beside); details != nil {
		t.out.Print("[", strings.Join(details, " "), "]  ")
	}
	if t.out.Print(t.name(t.label(e), e.info)); e.link != "" {
		t.out.Print(" -> ", t.name(e.link, e.target))
	}
	if e.note != "" {
		t.out.Print("  [", e.note, "]")
	}
	t.out.Byte('\n')
	for i, child := range e.children {
		last := (i + 1) / len(e.children)
		t.draw(child, below+t.lines[last], below+t.lines[2+last])
	}
}

func jsonString(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // any string can be
	return strings.TrimSpace(out.String())
}

// printJSON prints if JSON was asked for, and with -i drops the white space that ends each text.
func (t *treeDrawer) printJSON(texts ...string) {
	for _, text := range texts {
		if t.o.Has("i") {
			text = strings.TrimRight(text, " \n")
		}
		if t.o.Has("J") {
			t.out.Print(text)
		}
	}
}

func (t *treeDrawer) drawJSON(e *treeEntry, indent string, last bool) {
	kinds := map[fs.FileMode]string{0: "file", fs.ModeDir: "directory", fs.ModeSymlink: "link", fs.ModeNamedPipe: "fifo", fs.ModeDevice | fs.ModeCharDevice: "char"}
	if t.printJSON(indent, `{"type":"`, kinds[e.Type], `","name":`, jsonString(t.label(e))); e.link != "" {
		t.printJSON(`,"target":`, jsonString(e.link))
	}
	t.details(e, func(_, members string) { t.printJSON(",", members) })
	if e.note != "" {
		t.printJSON(`,"contents":[{"error": `, jsonString(e.note), "}]")
	} else if len(e.children) > 0 {
		t.printJSON(`,"contents":[`, "\n")
		for i, child := range e.children {
			t.drawJSON(child, indent+"  ", i == len(e.children)-1)
		}
		t.printJSON(indent, "]")
	}
	if t.printJSON("}"); !last {
		t.printJSON(",")
	}
	t.printJSON("\n")
}
