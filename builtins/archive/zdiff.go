package archive

import (
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/proc"
)

const zdiffUsage = `zdiff [OPTION]... FILE1 [FILE2]
Run diff, or cmp, on two files that may be packed. FILE2 is by default FILE1 without its suffix.
`

func compareUnpacked(program string) proc.Command {
	return func(p *proc.Proc) error {
		p.FailStatus = 2
		p.AnswerHelp(zdiffUsage)
		first := 1 + slices.IndexFunc(p.Args[1:], func(arg string) bool { return arg == "-" || !strings.HasPrefix(arg, "-") })
		if first == 0 || len(p.Args)-first > 2 {
			p.Usagef("invalid number of operands")
		}
		names := slices.Clone(p.Args[first:])
		if len(names) == 1 {
			names = append(names, strings.TrimSuffix(names[0], path.Ext(names[0])))
		}
		// The names are those that GNU's script gives, as they show in the output.
		command, err := p.Find(slices.Concat([]string{program}, p.Args[1:first], []string{"/dev/fd/5", "-"}))
		if err != nil {
			return err
		}
		for _, name := range names {
			if _, err := p.FS.Stat(name); err != nil && name != "-" {
				return err
			}
		}
		comparer := p.Child()
		var unpackers []*proc.Proc
		for i, name := range names {
			unpacker, content := startUnpacking(p, name)
			p.Give(comparer, 5*(1-i), content)
			unpackers = append(unpackers, unpacker)
		}
		p.Status = comparer.Run(command)
		for _, unpacker := range unpackers {
			if p.Wait(unpacker) != 0 && unpacker.DeathSignal() == 0 {
				p.Status = 2
			}
		}
		return nil
	}
}
