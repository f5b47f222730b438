package file

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

// A blockSize is the unit in which ls, du and df show sizes.
type blockSize struct {
	bytes  int64
	human  int64 // the base, if each size takes the unit that suits it
	suffix string
}

// parseBlockSize reads the last of the options -h, --si and the named one, or else the environment.
func parseBlockSize(p *proc.Proc, o *proc.Options, names ...string) (size blockSize, given bool) {
	option, given := o.Get(append(names, "h")...)
	text := option.Value
	switch option.Name {
	case "":
		text = cmp.Or(p.Getenv(strings.ToUpper(p.Name())+"_BLOCK_SIZE"), p.Getenv("BLOCK_SIZE"), "1024")
	case "h":
		text = "human-readable"
	case "si", "H":
		text = "si"
	case "k", "m":
		text = "1" + option.Name
	case "b":
		text = "1"
	}
	switch text = strings.TrimPrefix(text, "'"); text {
	case "human-readable":
		return blockSize{human: 1024}, true
	case "si":
		return blockSize{human: 1000}, true
	}
	n, ok := units.Size(text)
	if (!ok || n == 0) && given {
		p.Fatalf("invalid --block-size argument '%s'", text)
	} else if !ok || n == 0 {
		return blockSize{bytes: 1024}, false
	}
	if size.bytes = n; text[0] > '9' {
		size.suffix = strings.Replace(strings.ToUpper(text[:1])+text[1:], "KB", "kB", 1)
	}
	return size, given || text != "1024"
}

func (b blockSize) format(n int64) string {
	if b.human > 0 {
		return units.Human(n, b.human)
	}
	return strconv.FormatInt(n/b.bytes+min(1, n%b.bytes), 10) + b.suffix
}
