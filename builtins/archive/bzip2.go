package archive

import (
	"fmt"

	"github.com/vsh/vsh/proc"
)

const bzip2Usage = `bzip2 [OPTION]... [FILE]...
Replace each FILE by a compressed FILE.bz2, or with -d the other way.
` + compressorOptions + `  -z, --compress             pack, whatever the command is called
  -s, --small                ignored
`

func bzip2Command(p *proc.Proc) error {
	o := p.Options(bzip2Usage)
	c := newCompressor(p, o, "bzip2", complaints{
		cannotOpen:  complaint{"%s: Can't open input file %s: %s.", 1},
		folder:      complaint{"%s: Input file %s is a directory.", 1},
		symlink:     complaint{"%s: Input file %s is not a normal file.", 1},
		special:     complaint{"%s: Input file %s is not a normal file.", 1},
		links:       complaint{"%s: Input file %s has %d other link%s.", 1},
		hasSuffix:   complaint{"%s: Input file %s already has %s suffix.", 1},
		noSuffix:    complaint{"%s: Can't guess original name for %s -- using %[2]s.out", 0},
		exists:      complaint{"%s: Output file %s already exists.", 1},
		wrongFormat: complaint{"%s: %s is not a bzip2 file.", 2},
		truncated:   complaint{"%s: %s: file ends unexpectedly", 2},
		corrupt:     complaint{"%s: %s: data integrity (CRC) error in data%.0s", 2},
		trailing:    complaint{"\n%s: %s: trailing garbage after EOF ignored", 0},
	})
	if c.unpack = c.test || o.Last("d", "z") == "d"; o.Has("v") {
		c.done = c.reportSizes
	}
	return c.run()
}

// reportSizes is -v for the commands whose own reports have speeds and progress in them.
func (c *compressor) reportSizes(j job) {
	_, _ = fmt.Fprintf(c.p.Stderr, "%s: %d bytes, %d compressed\n", j.name, j.plain, j.packed)
}
