package proc

// A Terminal is what a run's streams are connected to, if a person is at them.
type Terminal interface {
	Size() (columns, rows int)
	// Raw turns off echo and line editing until restore is called, for a full-screen program.
	Raw() (restore func())
}

// Terminal returns the terminal that f is open on, or nil.
func (f *File) Terminal() Terminal {
	d, c := f.description(), &f.p.machine.console
	if d == nil {
		return nil
	}
	switch d.stream.(type) {
	case consoleOutput, runOutput, *hostInput:
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.terminal
	}
	return nil
}

// Colors reports whether to colour standard output, given the value of a --color option. Any
// but "always" and "never", and none, means that it depends on a terminal and on NO_COLOR.
func (p *Proc) Colors(when string) bool {
	return when == "always" || when != "never" && p.Descriptor(1).Terminal() != nil && p.Getenv("NO_COLOR") == ""
}
