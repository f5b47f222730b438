package archive

import (
	"cmp"
	"fmt"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/proc"
)

const gzipUsage = `gzip [OPTION]... [FILE]...
Replace each FILE by a compressed FILE.gz, or with -d the other way.
` + compressorOptions + `  -l, --list                 list sizes
  -r, --recursive            work on the files in folders
  -S, --suffix=SUFFIX        use this suffix, not .gz
  -n, --no-name              store no name or time
  -N, --name                 restore the name and time
      --synchronous  ignored
Unsupported: -a --ascii --rsyncable
`

func gzipCommand(p *proc.Proc) error {
	rename(p, "gzip")
	o := p.Options(gzipUsage)
	c := newCompressor(p, o, "gzip", complaints{
		cannotOpen:  complaint{"%s: %s: %s", 1},
		folder:      complaint{"%s: %s is a directory -- ignored", 2},
		symlink:     complaint{"%s: %s: Too many levels of symbolic links", 1},
		special:     complaint{"%s: %s is not a directory or a regular file - ignored", 2},
		links:       complaint{"%s: %s has %d other link%s -- file ignored", 2},
		hasSuffix:   complaint{"%s: %s already has %s suffix -- unchanged", 0},
		noSuffix:    complaint{"%s: %s: unknown suffix -- ignored", 2},
		exists:      complaint{"%s: %s already exists;\tnot overwritten", 2},
		wrongFormat: complaint{"\n%s: %s: not in gzip format", 1},
		truncated:   complaint{"\n%s: %s: unexpected end of file", 1},
		corrupt:     complaint{"\n%s: %s: invalid compressed data--format violated%.0s", 1},
		checksum:    complaint{"\n%s: %s: invalid compressed data--crc error", 1},
		trailing:    complaint{"\n%s: %s: decompression OK, trailing garbage ignored", 2},
	})
	if c.suffix = o.Value("S", c.suffix); c.suffix == "" {
		p.Fatalf("invalid suffix ''")
	} else if c.level < 1 || c.level > 9 {
		p.Usagef("invalid level %d", c.level)
	}
	if o.Last("q", "v") == "q" {
		c.noSuffix.status = 0
	}
	c.stdinName, c.recursive, c.keepsName = "stdin", o.Has("r"), o.Last("n", "N") == "N" || !c.unpack && !o.Has("n")
	if o.Has("l") {
		return listGzip(c)
	} else if o.Last("q", "v") == "v" {
		c.done = func(j job) { reportGzip(c, j) }
	}
	return c.run()
}

func (j job) ratio() string {
	if j.plain == 0 {
		return "  0.0%"
	}
	return fmt.Sprintf("%5.1f%%", 100*float64(j.plain-j.packed+j.header.overhead())/float64(j.plain))
}

func reportGzip(c *compressor, j job) {
	text := j.name + ":\t" + j.ratio() + " -- replaced with " + cmp.Or(j.target, "stdout")
	if j.name == c.stdinName && !c.test {
		text = j.ratio()
	} else if c.test {
		text = j.name + ":\t OK"
	} else if c.keep {
		text = j.name + ":\t" + j.ratio() + " -- created " + cmp.Or(j.target, "stdout")
	}
	_, _ = c.p.Stderr.WriteString(text + "\n")
}

func (j job) listedTime(stored bool) time.Time {
	if j.info == nil || stored && j.header.mtime != 0 {
		return time.Unix(int64(j.header.mtime), 0)
	}
	return j.info.ModTime()
}

func listGzip(c *compressor) error {
	verbose := c.o.Last("q", "v") == "v"
	var total job
	files := 0
	row := func(j job, name string) { c.p.Stdout.Printf("%19d %19d %s %s\n", j.packed, j.plain, j.ratio(), name) }
	c.unpack, c.test, c.toStdout = true, true, true
	c.done = func(j job) {
		if files++; files == 1 && !c.o.Has("q") {
			if verbose {
				c.p.Stdout.Printf("method  crc     date  time  ")
			}
			c.p.Stdout.Println("         compressed        uncompressed  ratio uncompressed_name")
		}
		if j.name == c.stdinName {
			j.name = "stdout"
		}
		if verbose {
			c.p.Stdout.Printf("defla %08x %s ", j.member.crc, j.listedTime(c.o.Has("N")).In(datetime.Zone(c.p.Getenv("TZ"))).Format("Jan _2 15:04"))
		}
		row(j, cmp.Or(c.plainName(j.name), j.name))
		total.packed, total.plain, total.header = total.packed+j.packed, total.plain+j.plain, j.header
	}
	err := c.run()
	if len(c.o.Args) > 1 && total.plain > 0 && !c.o.Has("q") {
		if verbose {
			c.p.Stdout.Printf("%28s", "")
		}
		row(total, "(totals)")
	}
	return err
}
