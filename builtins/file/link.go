package file

import "github.com/vsh/vsh/proc"

const linkUsage = `link FILE1 FILE2
Give FILE1 the second name FILE2.
`

func link(p *proc.Proc) error {
	names := p.Options(linkUsage).Need(2, 2)
	if err := p.FS.Link(names[0], names[1]); err != nil {
		p.Warnf("cannot create link %s to %s: %v", q(names[1]), q(names[0]), err)
	}
	return nil
}

const unlinkUsage = `unlink FILE
Remove one name of a file.
`

func unlink(p *proc.Proc) error {
	name := p.Options(unlinkUsage).Need(1, 1)[0]
	if err := p.FS.Unlink(name); err != nil {
		p.Warnf("cannot unlink %s: %v", q(name), err)
	}
	return nil
}
