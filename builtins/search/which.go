package search

import (
	"cmp"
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
	if flags := strings.Join(p.Args[1:min(2, len(p.Args))], ""); strings.HasPrefix(flags, "-") && strings.Trim(flags, "-a") != "" && flags != "--help" && flags != "--version" {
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
