package file

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/proc"
)

// A palette colours names as LS_COLORS says. A nil one leaves them plain.
type palette struct {
	p     *proc.Proc
	codes []string // KEY=code, and the last of a key counts
	used  bool
}

func newPalette(p *proc.Proc) *palette {
	const standard = "di=01;34:ln=01;36:pi=33:so=01;35:bd=01;33:cd=01;33:ex=01;32:su=37;41:sg=30;43:st=37;44:ow=34;42:tw=30;42:"
	if p.Getenv("LS_COLORS") == "" && p.Getenv("COLORTERM") == "" && cmp.Or(p.Getenv("TERM"), "dumb") == "dumb" {
		return nil
	}
	p.Meter.Reserve(16 * len(p.Getenv("LS_COLORS")))
	return &palette{p: p, codes: strings.Split(standard+p.Getenv("LS_COLORS"), ":")}
}

func (c *palette) find(match func(key string) bool) string {
	c.p.Meter.Work(len(c.codes))
	for _, entry := range slices.Backward(c.codes) {
		if key, code, ok := strings.Cut(entry, "="); ok && match(key) {
			return code
		}
	}
	return ""
}

func (c *palette) paint(text string, f listed) string {
	if c == nil {
		return text
	}
	code := ""
	for _, key := range c.keys(f) {
		code = cmp.Or(code, c.find(func(other string) bool {
			if suffix, ok := strings.CutPrefix(other, "*"); ok && key == "*" {
				return strings.HasSuffix(strings.ToLower(f.name), strings.ToLower(suffix))
			}
			return other == key
		}))
	}
	if code == "" {
		return text
	}
	if text = "\x1b[" + code + "m" + text + "\x1b[0m"; !c.used {
		text, c.used = "\x1b[0m"+text, true
	}
	return text
}

// keys returns the kinds that a file is of, the most telling first.
func (c *palette) keys(f listed) (keys []string) {
	if f.info == nil {
		return []string{"mi", "or"}
	}
	mode := f.info.Mode()
	add := func(key string, holds bool) {
		if holds {
			keys = append(keys, key)
		}
	}
	add("tw", mode.IsDir() && mode&fs.ModeSticky != 0 && mode&2 != 0)
	add("ow", mode.IsDir() && mode&2 != 0)
	add("st", mode.IsDir() && mode&fs.ModeSticky != 0)
	add("su", mode.IsRegular() && mode&fs.ModeSetuid != 0)
	add("sg", mode.IsRegular() && mode&fs.ModeSetgid != 0)
	add("ex", mode.IsRegular() && mode&0o111 != 0)
	add("*", mode.IsRegular())
	add("or", f.info.IsSymlink() && c.p.FS.Access(f.path, 0) != nil)
	return append(keys, [...]string{"fi", "di", "ln", "pi", "so", "cd", "bd"}[strings.IndexByte("-dlpscb", filemode.TypeLetter(mode))])
}
