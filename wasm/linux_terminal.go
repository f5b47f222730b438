package wasm

// The parts of a struct termios, as the kernel has it.
const (
	termiosSize      = 36
	termiosLocal     = 12 // the offset of the local modes
	returnIsNewline  = 0o400
	localCanonical   = 0o2
	localEcho        = 0o10
	usualTermios     = "\x00\x05\x00\x00\x05\x00\x00\x00\xbf\x00\x00\x00\x3b\x8a\x00\x00\x00" + usualControlKeys
	usualControlKeys = "\x03\x1c\x7f\x15\x04\x00\x01\x00\x11\x13\x1a\x00\x12\x0f\x17\x16\x00\x00\x00"
)

// terminalModes are the settings that a guest has given the shell's terminal. The terminal itself is either as
// usual, or raw while the guest wants no echo or no editing of lines.
type terminalModes struct {
	termios []byte // nil until they are set
	restore func() // nil unless it is raw
}

func (m *terminalModes) reset() {
	if m.restore != nil {
		m.restore()
		m.restore = nil
	}
}

// translate gives what was read from a raw terminal the line ends that the guest expects.
func (m *terminalModes) translate(file *openFile, input []byte) {
	if m.restore == nil || get32(m.termios)&returnIsNewline == 0 || file.Terminal() == nil {
		return
	}
	for i, c := range input {
		if c == '\r' {
			input[i] = '\n'
		}
	}
}

func (g *guest) controlTerminal(file *openFile, request, address uint32) {
	const getModes, setModes, setAfterDrain, setAfterFlush = 0x5401, 0x5402, 0x5403, 0x5404
	const drain, flush, getForeground, getSize = 0x5409, 0x540b, 0x540f, 0x5413
	terminal := file.Terminal()
	if terminal == nil {
		panic(errNotTerminal)
	}
	modes := &g.terminal
	switch request {
	case getModes:
		out := g.bytes(address, termiosSize)
		copy(out, usualTermios)
		copy(out, modes.termios)
	case setModes, setAfterDrain, setAfterFlush:
		modes.termios = append(modes.termios[:0], g.bytes(address, termiosSize)...)
		modes.reset()
		if local := get32(modes.termios[termiosLocal:]); local&localCanonical == 0 || local&localEcho == 0 {
			modes.restore = terminal.Raw()
		}
	case getSize:
		columns, rows := terminal.Size()
		g.putWords(address, rows|columns<<16, 0)
	case getForeground:
		g.answer(address, g.p.GroupID())
	case drain, flush:
	default:
		panic(errNotTerminal)
	}
}
