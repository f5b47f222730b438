package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const whichUsage = `which [-a] NAME...
Print where in PATH each command is. The status is 1 if one is missing.

  -a  print every place, and not just the first
`

func which(p *proc.Proc) error {
	p.FailStatus = 2
	p.AnswerHelp(whichUsage)
	if i := slices.IndexFunc(p.Args[1:], func(arg string) bool { return strings.Trim(arg, "-a") != "" || arg == "--" }); i >= 0 && strings.HasPrefix(p.Args[1+i], "-") && p.Args[1+i] != "--" {
		flags := p.Args[1+i]
		p.Stdout.Println("Usage: /usr/bin/which [-a] args")
		_, _ = p.Stderr.WriteString("/usr/bin/which: illegal option -- " + strings.TrimLeft(flags[1:], "a")[:1] + "\n")
		return proc.Exit(2)
	}
	o := p.LeadingOptions(whichUsage)
	if len(o.Args) == 0 {
		p.Status = 1
	}
	for _, name := range o.Args {
		found, hasPath := false, strings.Contains(name, "/")
		for dir := range strings.SplitSeq(p.Getenv("PATH"), ":") {
			path := cmp.Or(dir, ".") + "/" + name
			if p.Meter.Work(10); hasPath {
				path = name
			}
			if info, err := p.FS.Stat(path); err == nil && info.IsRegular() && p.FS.Access(path, vfs.Executable) == nil {
				p.Stdout.Println(path)
				if found = true; hasPath || !o.Has("a") {
					break
				}
			}
		}
		if !found {
			p.Status = 1
		}
	}
	return nil
}
