package archive

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const xzUsage = `xz [OPTION]... [FILE]...
Replace each FILE by a compressed FILE.xz, or with -d the other way.
` + compressorOptions + `  -z, --compress             pack, whatever the command is called
  -S, --suffix=SUFFIX        use this suffix, not .xz
  -F, --format=FORMAT        auto, xz or lzma
  -l, --list                 list sizes
      --robot                with tabs between the fields
  -Q, --no-warn              succeed in spite of warnings
  -e, --extreme              ignored
  -T, --threads=NUM          ignored
  -M, --memlimit=LIMIT, --memory=LIMIT  ignored: the shell's own limit holds
Unsupported: --block-size -C --check --lzma1 --lzma2 --x86 --delta --files --files0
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
	c.suffix, c.unpack, c.noWarn = cmp.Or(o.Value("S", ""), c.suffix), c.test || o.Last("d", "z") == "d", o.Has("Q")
	if o.Has("l") {
		return listXz(c)
	} else if o.Has("v") {
		c.done = c.reportSizes
	}
	return c.run()
}

// An xzSummary is what the indexes at the ends of a file's streams say.
type xzSummary struct {
	streams, blocks, packed, plain, padding int64
	check                                   string
}

// summarizeXz reads the streams from the last to the first.
func summarizeXz(file *vfs.File, size int64, m *proc.Meter) (s xzSummary, ok bool) {
	const frame = 12 // the size of a stream's header, and of its footer
	footer := make([]byte, frame)
	for s.packed = size; size > 0; m.Tick() {
		if _, err := file.ReadAt(footer, max(size-frame, 0)); size < 2*frame || err != nil && err != io.EOF {
			return s, false
		} else if string(footer[8:]) == "\x00\x00\x00\x00" {
			size, s.padding = size-4, s.padding+4
			continue
		}
		length := 4 * (int64(binary.LittleEndian.Uint32(footer[4:])) + 1)
		if size -= 2*frame + length; size < 0 || string(footer[10:]) != "YZ" {
			return s, false
		}
		index := bufio.NewReader(io.NewSectionReader(file, size+frame+1, length))
		count, err := binary.ReadUvarint(index)
		for s.streams++; count > 0 && err == nil; count, s.blocks = count-1, s.blocks+1 {
			var packed, plain uint64
			m.Tick()
			packed, _ = binary.ReadUvarint(index) // the next read meets the error again
			plain, err = binary.ReadUvarint(index)
			size, s.plain = size-int64(min(packed+3, 1<<40)&^3), s.plain+int64(plain)
		}
		if s.check = map[byte]string{0: "None", 1: "CRC32", 4: "CRC64", 10: "SHA-256"}[footer[9]]; err != nil {
			return s, false
		}
	}
	return s, size == 0 && s.streams > 0
}

func (s xzSummary) ratio() string {
	if s.plain == 0 || s.packed > 9*s.plain+s.plain*999/1000 {
		return "---"
	}
	return fmt.Sprintf("%.3f", float64(s.packed)/float64(s.plain))
}

func (s xzSummary) row(name string) string {
	nice := func(n int64) string {
		value, unit := float64(n)/1024, "KMGT"
		if n < 10000 {
			return strconv.FormatInt(n, 10) + " B"
		}
		for ; value > 9999.9 && len(unit) > 1; unit = unit[1:] {
			value /= 1024
		}
		return fmt.Sprintf("%.1f %ciB", value, unit[0])
	}
	return fmt.Sprintf("%5d %7d  %11s  %11s  %5s  %-7s %s", s.streams, s.blocks, nice(s.packed), nice(s.plain), s.ratio(), s.check, name)
}

func (s xzSummary) fields() string {
	return fmt.Sprintf("%d\t%d\t%d\t%d\t%s\t%s\t%d", s.streams, s.blocks, s.packed, s.plain, s.ratio(), s.check, s.padding)
}

func listXz(c *compressor) error {
	p, robot, files := c.p, c.o.Has("robot"), 0
	if len(c.o.Args) == 0 {
		p.Fatalf("--list does not support reading from standard input")
	}
	var total xzSummary
	p.EachInput(c.o.Args, func(in *proc.Input) {
		info, err := in.File.Stat()
		if err != nil || !info.IsRegular() || string(in.Take(len(c.magic))) != c.magic {
			c.complain(c.wrongFormat, in.Name)
			return
		}
		s, ok := summarizeXz(in.File.Disk(), info.Size(), p.Meter)
		if !ok {
			c.complain(c.corrupt, in.Name, "bad index")
			return
		}
		if files++; robot {
			p.Stdout.Println("name\t", in.Name, "\nfile\t", s.fields())
		} else if files == 1 {
			p.Stdout.Println("Strms  Blocks   Compressed Uncompressed  Ratio  Check   Filename\n", s.row(in.Name))
		} else {
			p.Stdout.Println(s.row(in.Name))
		}
		if !strings.Contains(total.check, s.check) {
			total.check = strings.TrimPrefix(total.check+","+s.check, ",")
		}
		total = xzSummary{total.streams + s.streams, total.blocks + s.blocks, total.packed + s.packed, total.plain + s.plain, total.padding + s.padding, total.check}
	})
	if robot {
		p.Stdout.Println("totals\t", total.fields(), "\t", strconv.Itoa(files))
	} else if files > 1 {
		p.Stdout.Println(strings.Repeat("-", 79), "\n", total.row(strconv.Itoa(files)+" files"))
	}
	return nil
}
