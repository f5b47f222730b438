package archive

import (
	"cmp"

	"github.com/vsh/vsh/proc"
)

const xzUsage = `xz [OPTION]... [FILE]...
Replace each FILE by a compressed FILE.xz, or with -d the other way.
` + compressorOptions + `  -z, --compress             pack, whatever the command is called
  -S, --suffix=SUFFIX        use this suffix, not .xz
  -F, --format=FORMAT        auto, xz or lzma
  -e, --extreme              ignored
  -T, --threads=NUM          ignored
Unsupported: -l --list -C --check -M --memlimit --lzma1 --lzma2 --x86 --delta --robot --files --files0 --block-size
`

func xzCommand(p *proc.Proc) error {
	o := p.Options(xzUsage)
	name := "xz"
	switch format := o.Value("F", "auto"); format {
	case "lzma", "alone":
		name = "lzma"
	case "raw", "lzip":
		p.Unsupported("--format=" + format)
	case "auto", "xz":
	default:
		p.Fatalf("%s: Unknown file format type", format)
	}
	c := newCompressor(p, o, name, complaints{
		cannotOpen:  complaint{"%s: %s: %s", 1},
		folder:      complaint{"%s: %s: Is a directory, skipping", 2},
		symlink:     complaint{"%s: %s: Is a symbolic link, skipping", 2},
		special:     complaint{"%s: %s: Not a regular file, skipping", 2},
		links:       complaint{"%[1]s: %[2]s: Input file has more than one hard link, skipping", 2},
		hasSuffix:   complaint{"%s: %s: File already has `%s' suffix, skipping", 2},
		noSuffix:    complaint{"%s: %s: Filename has an unknown suffix, skipping", 2},
		exists:      complaint{"%s: %s: File exists", 1},
		wrongFormat: complaint{"%s: %s: File format not recognized", 1},
		truncated:   complaint{"%s: %s: Unexpected end of input", 1},
		corrupt:     complaint{"%s: %s: Compressed data is corrupt (%s)", 1},
	})
	if c.suffix, c.unpack = cmp.Or(o.Value("S", ""), c.suffix), c.test || o.Last("d", "z") == "d"; o.Has("v") {
		c.done = c.reportSizes
	}
	return c.run()
}
