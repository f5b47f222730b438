package lang

import (
	"strings"

	"github.com/vsh/vsh/builtins/lang/internal/sed"
	"github.com/vsh/vsh/proc"
)

const sedUsage = `sed [OPTION]... [SCRIPT] [FILE]...
Edit each line of the files, or of standard input, by a script. All of GNU sed's commands are known.

  -n, --quiet, --silent            print only what the script prints
  -e, --expression=SCRIPT          add to the script
  -f, --file=FILE                  add the content of FILE to the script
  -E, -r, --regexp-extended        use extended regular expressions
  -i[SUFFIX], --in-place[=SUFFIX]  change the files, and keep each old one if SUFFIX is given
      --follow-symlinks            with -i, change the file that a symlink leads to
  -l, --line-length=N              fold the output of the l command at N columns
  -s, --separate                   number the lines of each file from 1
  -u, --unbuffered                 read no more of standard input than is needed
  -z, --null-data, --zero-terminated  lines end in NUL
      --sandbox                    refuse the commands e, r and w
      --posix                      refuse GNU's extensions
  -b, --binary                     ignored
Unsupported: --debug
`

func sedCommand(p *proc.Proc) error {
	o := p.Options(sedUsage)
	var script []sed.Source
	for _, option := range o.All {
		switch option.Name {
		case "e":
			script = append(script, sed.Source{Text: option.Value})
		case "f":
			text, err := p.ReadFile(option.Value)
			if err != nil {
				p.FailStatus = 4
				p.Fatalf("couldn't open file %s: %v", option.Value, err)
			}
			script = append(script, sed.Source{Text: strings.TrimSuffix(text, "\n"), File: option.Value})
		}
	}
	files := o.Args
	if script == nil && len(files) == 0 {
		_, _ = p.Stderr.WriteString("Usage: " + sedUsage)
		return proc.Exit(1)
	} else if script == nil {
		script, files = []sed.Source{{Text: files[0]}}, files[1:]
	}
	if len(files) == 0 && o.Has("i") {
		p.FailStatus = 4
		p.Fatalf("no input files")
	} else if len(files) == 0 {
		files = []string{"-"}
	}
	return sed.Run(p, script, files, sed.Options{Quiet: o.Has("n"), Extended: o.Has("E"), Separate: o.Has("s", "i"),
		Sandbox: o.Has("sandbox"), Unbuffered: o.Has("u"), POSIX: o.Has("posix") || p.Getenv("POSIXLY_CORRECT") != "",
		Strict: o.Has("posix"), InPlace: o.Has("i"), FollowSymlinks: o.Has("follow-symlinks"), Backup: o.Value("i", ""),
		EOL: o.Delimiter("z"), LineLength: o.Int("l", 70, 0, "line length")})
}
