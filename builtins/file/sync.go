package file

import "github.com/vsh/vsh/proc"

const syncUsage = `sync [OPTION] [FILE]...
Check that the files exist. The overlay has nothing to flush.

  -d, --data         ignored
  -f, --file-system  ignored
`

func syncFiles(p *proc.Proc) error {
	for _, name := range p.Options(syncUsage).Args {
		if _, err := statFile(p, name, true); err != nil {
			p.Warnf("error opening %s: %v", q(name), err)
		}
	}
	return nil
}
