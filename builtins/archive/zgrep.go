package archive

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/proc"
)

const zgrepUsage = `zgrep [OPTION]... PATTERN [FILE]...
Run grep on each file, unpacked if it is packed. The options are grep's, except those that search folders.
`

func zgrep(p *proc.Proc) error {
	p.FailStatus = 2
	options, files, names := splitGrepArguments(p)
	if names == "" && len(files) > 1 {
		options = append(options, "-H")
	} else if len(files) == 0 {
		files = []string{"-"}
	}
	p.Status = 1
	for _, name := range files {
		label := "--label=" + name
		if name == "-" {
			label = "--label=(standard input)"
		}
		grep, err := p.Find(slices.Concat([]string{"grep", label}, options))
		if err != nil {
			return err
		}
		unpacker, r := startUnpacking(p, name)
		searcher := p.Child()
		p.Give(searcher, 0, r)
		status := searcher.Run(grep)
		if p.Wait(unpacker) == 1 {
			status = 2
		}
		if status > 1 || status == 0 && p.Status == 1 {
			p.Status = status
		}
	}
	return nil
}

// startUnpacking runs the compressor that the command is named after, and returns a pipe with the content of a file.
func startUnpacking(p *proc.Proc, name string) (child *proc.Proc, content *proc.File) {
	command, program := gzipCommand, "gzip"
	switch p.Name()[:2] {
	case "bz":
		command, program = bzip2Command, "bzip2"
	case "xz":
		command, program = xzCommand, "xz"
	case "zs":
		command, program = zstdCommand, "zstd"
	}
	content, w := p.Pipe()
	child = p.Child()
	child.Args = []string{program, "-cdfq", "--", name}
	p.Give(child, 1, w)
	child.Start(command)
	return child, content
}

// splitGrepArguments returns grep's options with the pattern among them, the files, and the last of -h and -H.
func splitGrepArguments(p *proc.Proc) (options, operands []string, names string) {
	hasPattern := false
	for args := p.Args[1:]; len(args) > 0; args = args[1:] {
		arg, flags, takesNext := args[0], "", false
		switch long, _, attached := strings.Cut(arg, "="); {
		case arg == "--help" || arg == "--version":
			p.Args = []string{p.Args[0], arg}
			p.Options(zgrepUsage)
		case arg == "--":
			operands, args = append(operands, args[1:]...), args[:1]
			continue
		case len(arg) < 2 || arg[0] != '-':
			operands = append(operands, arg)
			continue
		case arg[1] == '-':
			longs := strings.Fields("--regexp --file --max-count --after-context --before-context --context --no-filename --with-filename --recursive")
			if i := slices.Index(longs, long); i >= 0 {
				flags, takesNext = "efmABChHr"[i:i+1], i < 6 && !attached
			}
		default:
			flags = arg
			if i := strings.IndexAny(arg, "efmABCdD"); i >= 0 {
				flags, takesNext = arg[:i+1], i == len(arg)-1
			}
		}
		if strings.ContainsAny(flags, "rRdzZ") {
			p.Fatalf("%s: option not supported", arg)
		} else if i := strings.LastIndexAny(flags, "hH"); i >= 0 {
			names = flags[i : i+1]
		}
		if options, hasPattern = append(options, arg), hasPattern || strings.ContainsAny(flags, "ef"); takesNext && len(args) > 1 {
			options, args = append(options, args[1]), args[1:]
		}
	}
	if hasPattern {
		return options, operands, names
	} else if len(operands) == 0 {
		p.Fatalf("missing pattern; try 'zgrep --help' for help")
	}
	return append(options, "-e", operands[0]), operands[1:], names
}
