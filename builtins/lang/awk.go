package lang

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/builtins/lang/internal/awk"
	"github.com/vsh/vsh/proc"
)

const awkUsage = `awk [OPTION]... ['PROGRAM'] [FILE | NAME=VALUE]...
Run a program in GNU's dialect of awk on each record of the files, or of standard input.

  -F, --field-separator=FS   set FS
  -v, --assign=NAME=VALUE    set a variable before BEGIN
  -f, --file=FILE            take the program from FILE; may be repeated
  -e, --source=TEXT          add TEXT to the program
  -E, --exec=FILE            the same as -f
  -i, --include=LIBRARY      add a library; with "inplace", output replaces each file
  -b, --characters-as-bytes  count bytes, whatever the locale
  -S, --sandbox              refuse redirections and commands
  -c, --traditional          take the names of gawk's own functions as free to use
  -P, --posix                the same
  -l, --load=NAME            only ordchr, which has ord and chr
  -W OPTION                  the same as --OPTION
  -V, --version              print the version of the dialect
  -r, --re-interval          ignored
  -O, --optimize             ignored
  -s, --no-optimize          ignored
  -N, --use-lc-numeric       ignored
      --interactive         ignored, as output never lingers
Unsupported: -L --lint -t --lint-old -M --bignum -n --non-decimal-data -d --dump-variables -D --debug -g --gen-pot -I --trace -o --pretty-print -p --profile -C --copyright
`

// spellLong rewrites a leading -W NAME as --NAME.
func spellLong(args []string) []string {
	for i := 1; i < len(args) && strings.HasPrefix(args[i], "-W"); i++ {
		name, next := args[i][2:], i+1
		if name == "" && next < len(args) {
			name, next = args[next], next+1
		}
		args = slices.Concat(args[:i], []string{"--" + name}, args[next:])
	}
	return args
}

func awkCommand(p *proc.Proc) error {
	const inline = "cmd. line"
	p.Args = spellLong(p.Args)
	o := p.LeadingOptions(awkUsage)
	p.FailStatus = 2
	if o.Has("V") {
		p.Stdout.Println("GNU Awk 5.2.1, as implemented by vsh ", proc.Version)
		return nil
	}
	config := awk.Config{Args: o.Args, Bytes: o.Has("b"), Sandbox: o.Has("S"), Traditional: o.Has("c", "P"), Loads: o.Values("l")}
	for _, option := range o.All {
		switch option.Name {
		case "F":
			config.Assignments = append(config.Assignments, "FS="+option.Value)
		case "v":
			if !strings.Contains(option.Value, "=") {
				p.FailStatus = 1
				p.Usagef("`%s' argument to `-v' not in `var=value' form", option.Value)
			}
			config.Assignments = append(config.Assignments, option.Value)
		case "e":
			config.Sources = append(config.Sources, awk.Source{Name: inline, Text: option.Value})
		case "i":
			config.Sources = append(config.Sources, awk.Source{Name: option.Value, Include: true})
		case "f", "E":
			text, err := awk.ReadSource(p, option.Value)
			if err != nil {
				p.Fatalf("fatal: cannot open source file `%s' for reading: %s", option.Value, err)
			}
			config.Sources = append(config.Sources, awk.Source{Name: option.Value, Text: text})
		}
	}
	if !o.Has("e", "f", "E") {
		if len(o.Args) == 0 {
			p.FailStatus = 1
			p.Usagef("no program was given")
		}
		config.Sources, config.Args = append(config.Sources, awk.Source{Name: inline, Text: o.Args[0]}), o.Args[1:]
	}
	p.Status = awk.Run(p, config)
	return nil
}
