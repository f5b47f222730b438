package host

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vsh/vsh/proc"
)

const (
	bufferSize     = 64 << 10
	mostTypedAhead = 4096 // as a terminal holds
	// longestWait bounds how late input, signals and a new window size are noticed.
	longestWait = 20 * time.Millisecond
)

// streams joins a process's standard streams to real pipes, or to a real pseudo-terminal.
type streams struct {
	p       *proc.Proc
	inner   [3]*os.File // the program's ends
	input   int         // -1 once it is closed
	outputs []output
	owned   []int

	buffer, inputBuffer, unsent []byte
	idle                        time.Duration // how long to leave an empty standard input alone
	nextRead                    time.Time

	terminal proc.Terminal
	size     unix.Winsize
	restore  func()
	typed    []byte // the last keys that the program was sent
}

type output struct {
	fd int
	to *proc.File
}

func newStreams(p *proc.Proc) (*streams, error) {
	p.Meter.Reserve(2 * bufferSize)
	s := &streams{p: p, input: -1, buffer: make([]byte, bufferSize), inputBuffer: make([]byte, bufferSize)}
	var err error
	stdout := p.Descriptor(1)
	if p.Stdin.Terminal() != nil && stdout.Terminal() != nil {
		err = s.openTerminal(stdout)
	} else if s.input, err = s.pipe(0); err == nil {
		err = s.addOutput(1, stdout)
	}
	if err == nil && (stdout.Same(p.Stderr) || s.terminal != nil && p.Stderr.Terminal() != nil) {
		s.inner[2] = s.inner[1] // one pipe keeps their order
	} else if err == nil {
		err = s.addOutput(2, p.Stderr)
	}
	if err != nil {
		s.close()
	}
	return s, err
}

// pipe makes the program's descriptor fd one end of a pipe, and returns the other.
func (s *streams) pipe(fd int) (int, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return -1, err
	}
	theirs, ours := ends[min(fd, 1)], ends[1-min(fd, 1)]
	s.inner[fd], s.owned = os.NewFile(uintptr(theirs), "pipe"), append(s.owned, ours)
	return ours, unix.SetNonblock(ours, true)
}

func (s *streams) addOutput(fd int, to *proc.File) error {
	ours, err := s.pipe(fd)
	s.outputs = append(s.outputs, output{ours, to})
	return err
}

func (s *streams) openTerminal(screen *proc.File) error {
	master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	s.input, s.outputs, s.owned = master, []output{{master, screen}}, []int{master}
	if err := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return err
	}
	peer, err := openPeer(master)
	if err != nil {
		return err
	}
	s.inner[0] = os.NewFile(uintptr(peer), "terminal")
	s.inner[1], s.terminal = s.inner[0], screen.Terminal()
	s.restore = s.terminal.Raw()
	s.resize()
	return nil
}

// openPeer opens the program's side of a pseudo-terminal.
func openPeer(master int) (int, error) {
	peer, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC)
	if errno != 0 {
		return -1, errno
	}
	return int(peer), nil
}

// typedAhead returns the keys that still wait in the terminal, even those of an unfinished line.
func (s *streams) typedAhead() []byte {
	peer, err := openPeer(s.owned[0])
	if err != nil {
		return nil
	}
	s.owned = append(s.owned, peer)
	if unix.IoctlSetTermios(peer, unix.TCSETS, &unix.Termios{}) != nil { // no lines, and reads do not wait
		return nil
	}
	n, _ := unix.Read(peer, s.buffer)
	return s.buffer[:max(n, 0)]
}

func (s *streams) resize() {
	columns, rows := s.terminal.Size()
	if size := (unix.Winsize{Col: uint16(columns), Row: uint16(rows)}); size != s.size {
		s.size = size
		_ = unix.IoctlSetWinsize(s.owned[0], unix.TIOCSWINSZ, &size)
	}
}

// handedOver closes our copies of the program's outputs, so that their end can be seen.
func (s *streams) handedOver() { closeAll(s.inner[1:]...) }

// wait returns when a stream or one of the others is ready, or the time has passed. It reports whether there is output.
func (s *streams) wait(others []unix.PollFd, wait time.Duration) (hasOutput bool) {
	if s.terminal != nil {
		s.resize()
	}
	if s.input >= 0 && len(s.unsent) == 0 && !time.Now().Before(s.nextRead) {
		s.readInput()
	}
	var watches []unix.PollFd
	for _, out := range s.outputs {
		watches = append(watches, unix.PollFd{Fd: int32(out.fd), Events: unix.POLLIN})
	}
	if len(s.unsent) > 0 {
		watches = append(watches, unix.PollFd{Fd: int32(s.input), Events: unix.POLLOUT})
	} else if s.input >= 0 {
		wait = min(wait, s.idle)
	}
	watches = append(watches, others...)
	timeout := unix.NsecToTimespec(wait.Nanoseconds())
	s.p.Blocking(func() {}, func() { _, _ = unix.Ppoll(watches, &timeout, nil) })
	return slices.ContainsFunc(watches[:len(s.outputs)], func(w unix.PollFd) bool { return w.Revents&unix.POLLIN != 0 })
}

// pump moves what is ready in each direction, and reports whether an output is still open.
func (s *streams) pump() bool {
	if len(s.unsent) > 0 {
		n, _ := unix.Write(s.input, s.unsent)
		if n = max(n, 0); s.p.Stdin.Terminal() != nil {
			s.typed = append(s.typed[max(0, len(s.typed)-mostTypedAhead):], s.unsent[:n]...)
		}
		s.unsent = s.unsent[n:]
	}
	s.outputs = slices.DeleteFunc(s.outputs, func(out output) bool {
		n, err := unix.Read(out.fd, s.buffer)
		if n <= 0 {
			return err != unix.EAGAIN && err != unix.EINTR
		}
		if _, err := out.to.Write(s.buffer[:n]); err != nil {
			s.p.FailStatus = 1
			s.p.Fatalf("write error: %v", err)
		}
		return false
	})
	return len(s.outputs) > 0
}

func (s *streams) readInput() {
	n, err := s.p.Stdin.ReadWithin(s.inputBuffer, 0)
	switch s.unsent = s.inputBuffer[:n]; {
	case n > 0:
		s.idle = 0
	case errors.Is(err, os.ErrDeadlineExceeded):
		s.idle = min(cmp.Or(2*s.idle, time.Millisecond), longestWait)
		s.nextRead = time.Now().Add(s.idle)
	default:
		s.closeInput()
	}
}

func (s *streams) closeInput() {
	if s.input >= 0 && s.terminal == nil {
		_ = unix.Close(s.input)
		s.owned = s.owned[1:]
	}
	s.input = -1
}

// giveBackInput returns what the program did not read, so that a `while read` loop around it goes on
// and keys that were typed ahead are kept.
func (s *streams) giveBackInput() {
	var rest []byte
	if s.closeInput(); s.terminal != nil {
		rest = s.typedAhead()
	} else if waiting, err := unix.IoctlGetInt(int(s.inner[0].Fd()), unix.TIOCINQ); err == nil {
		rest = make([]byte, waiting)
		n, _ := io.ReadFull(s.inner[0], rest)
		rest = rest[:n]
	}
	if s.p.Stdin.Terminal() != nil {
		rest = reallyTyped(rest, s.typed)
	}
	s.p.Stdin.Unread(append(rest, s.unsent...))
}

// reallyTyped returns the keys that wait unread if they are the last that were typed, and otherwise none.
// A program can add to its own input, and the prompt must never take that for a person's command.
func reallyTyped(waiting, typed []byte) []byte {
	asLines := func(keys []byte) []byte { return bytes.ReplaceAll(keys, []byte("\r"), []byte("\n")) }
	if !bytes.HasSuffix(asLines(typed), asLines(waiting)) {
		return nil
	}
	return waiting
}

func (s *streams) close() {
	if s.restore != nil {
		s.restore()
	}
	closeAll(s.inner[:]...)
	for _, fd := range s.owned {
		_ = unix.Close(fd)
	}
}
