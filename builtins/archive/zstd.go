package archive

import "github.com/vsh/vsh/proc"

const zstdUsage = `zstd [OPTION]... [FILE]...
Compress each FILE to FILE.zst, or with -d the other way. The files are kept.
` + compressorOptions + `  -z, --compress             pack, whatever the command is called
  -o FILE                    write to FILE
      --rm                   remove the files
  -r                         work on the files in folders
  -T, --threads=NUM          ignored
      --check                add a checksum, as by default
      --ultra, --no-progress, --progress, --single-thread, --adapt  ignored
      --long[=NUM]           ignored
Unsupported: --no-check --rsyncable -l --list -D -b --train --format --patch-from --output-dir-flat --output-dir-mirror --filelist
`

func zstdCommand(p *proc.Proc) error {
	rename(p, "zstd")
	o := p.Options(zstdUsage)
	c := newCompressor(p, o, "zstd", complaints{
		cannotOpen:  complaint{"%s: can't stat %s : %s -- ignored ", 1},
		folder:      complaint{"%s: %s is a directory -- ignored ", 1},
		symlink:     complaint{"%s: %s is a symbolic link -- ignored ", 1},
		special:     complaint{"%s: %s is not a regular file -- ignored ", 1},
		noSuffix:    complaint{"%s: %s: unknown suffix (.zst/.tzst expected). Can't derive the output file name. Specify it with -o dstFileName. Ignoring.", 1},
		exists:      complaint{"%s: %s already exists; not overwritten  ", 1},
		wrongFormat: complaint{"%s: %s: unsupported format ", 1},
		truncated:   complaint{"%s: %s: unexpected end of file ", 1},
		corrupt:     complaint{"%s: %s: Decoding error: %s", 1},
	})
	c.stdinName, c.recursive, c.keep, c.unpack = `/*stdin*\`, o.Has("r"), o.Last("k", "rm") != "rm", c.test || o.Last("d", "z") == "d"
	if c.output = o.Value("o", ""); c.toStdout {
		c.output = ""
	} else if c.output != "" && (len(o.Args) > 1 || c.recursive) {
		p.Unsupported("-o with several files")
	}
	if o.Has("v") {
		c.done = c.reportSizes
	}
	return c.run()
}
