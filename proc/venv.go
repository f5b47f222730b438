package proc

import (
	"path"
	"strings"
)

// A Python virtual environment that was made on the host links to, or copies, an interpreter that the shell
// does not have. The shell's own python3 stands in for it, and finds the environment by the path that it is run as.

// venvPython is that command.
const venvPython = "python3"

// isVenvPython reports whether a path is the interpreter of a virtual environment, and the shell has one for it.
func (p *Proc) isVenvPython(file string) bool {
	folder, name := path.Split(file)
	version, isPython := strings.CutPrefix(name, "python")
	if !isPython || strings.Trim(version, "0123456789.") != "" || p.machine.Command(venvPython) == nil {
		return false
	}
	if _, err := p.FS.Lstat(file); err != nil {
		return false
	}
	_, err := p.FS.Stat(folder + "../pyvenv.cfg")
	return err == nil
}
