package text

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const pasteUsage = `paste [OPTION]... [FILE]...
Print the files side by side, with tabs between.

  -d, --delimiters=LIST  use the bytes of LIST in turn; \0 is none
  -s, --serial           join the lines of each file into one
  -z, --zero-terminated  lines end in NUL
`

func pasteJoints(p *proc.Proc, list string) (joints []string) {
	for i := 0; i < len(list); i++ {
		joint := list[i : i+1]
		if joint == `\` {
			if i++; i == len(list) {
				p.Fatalf("delimiter list ends with an unescaped backslash: %s", list)
			}
			joint = list[i : i+1]
			if letter := strings.Index("btnvfr", joint); letter >= 0 {
				joint = string(rune('\b' + letter))
			} else if joint == "0" {
				joint = ""
			}
		}
		joints = append(joints, joint)
	}
	return joints
}

func paste(p *proc.Proc) error {
	o := p.Options(pasteUsage)
	joints, delim, out := pasteJoints(p, cmp.Or(o.Value("d", "\t"), `\0`)), o.Delimiter("z"), p.Stdout
	if o.Has("s") {
		p.EachInput(o.Args, func(in *proc.Input) {
			joint, turn := "", 0
			for line := range in.Lines(delim) {
				out.Print(joint)
				out.Put(line)
				joint, turn = joints[turn], (turn+1)%len(joints)
			}
			out.Byte(delim)
		})
		return nil
	}
	inputs, stdin := make([]*proc.Input, max(len(o.Args), 1)), p.MustInput("-")
	for i := range inputs {
		if inputs[i] = stdin; o.Arg(i, "-") != "-" {
			inputs[i] = p.MustInput(o.Args[i])
		}
	}
	for slices.ContainsFunc(inputs, func(in *proc.Input) bool { return !in.AtEnd() }) {
		for i, in := range inputs {
			if i > 0 {
				out.Print(joints[(i-1)%len(joints)])
			}
			line, _ := in.Line(delim)
			out.Put(line)
		}
		out.Byte(delim)
	}
	for _, in := range inputs {
		if err := in.Close(); err != nil {
			p.Warnf("%s: %v", quote.Name(in.Name), err)
		}
	}
	return nil
}
