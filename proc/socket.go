package proc

import (
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/vsh/vsh/internal/kernel/loopback"
	"github.com/vsh/vsh/vfs"
)

// A Socket belongs to the network inside the shell, which joins its own processes and reaches nothing else.
type Socket = loopback.Socket

type networkKey struct{}

// NewSocket opens a socket. The family has Linux's number: 1 for Unix, 2 for IPv4 and 10 for IPv6.
func (p *Proc) NewSocket(family int, datagrams bool) *File {
	return p.OpenSocket(p.network().NewSocket(loopback.Family(family), datagrams))
}

// ListeningPorts returns the TCP ports on which the shell's processes listen.
func (p *Proc) ListeningPorts() []int { return p.network().ListeningPorts() }

func (p *Proc) network() *loopback.Network {
	return p.Shared(networkKey{}, func() io.Closer { return loopback.New(p.machine.Pool) }).(*loopback.Network)
}

// OpenSocket returns a handle on a socket that another has accepted or been paired with. Closing it closes the socket.
func (p *Proc) OpenSocket(socket *Socket) *File {
	return p.adopt(&description{stream: socketStream{socket}})
}

// Socket returns the socket that f is open on, or nil.
func (f *File) Socket() *Socket {
	if d := f.description(); d != nil {
		stream, _ := d.stream.(socketStream)
		return stream.socket
	}
	return nil
}

// RelayName is the command through which programs that have only sockets reach the network. Package curl supplies it.
const RelayName = "vsh-relay"

// Relay returns that command, or nil if the shell has no network. It is a part of the network, which has
// its own rules, so starting it is not put to the shell's policy.
func (p *Proc) Relay() Command {
	if p.machine.Command("curl") == nil { // whoever takes curl away means to take the network away
		return nil
	}
	return p.machine.Command(RelayName)
}

type socketStream struct{ socket *Socket }

func (s socketStream) read(p *Proc, b []byte, delim int, timeout time.Duration) (int, error) {
	if delim != noDelimiter {
		b = b[:min(len(b), 1)]
	}
	var n int
	var err error
	done := p.WaitUntil(timeout, func() bool {
		s.socket.Readiness(p.thread.Task)
		n, _, err = s.socket.Receive(b, false)
		return err != syscall.EAGAIN
	})
	switch {
	case !done:
		return 0, os.ErrDeadlineExceeded
	case n == 0 && err == nil && len(b) > 0:
		return 0, io.EOF
	}
	return min(n, len(b)), err
}

func (s socketStream) write(p *Proc, b []byte) (sent int, err error) {
	p.waitUntil(Forever, func() bool {
		s.socket.Readiness(p.thread.Task)
		var n int
		for err = nil; err == nil && sent < len(b); sent += n {
			n, err = s.socket.Send(b[sent:], nil)
			if err != nil {
				n = 0
			}
		}
		return err != syscall.EAGAIN
	})
	return sent, err
}

func (socketStream) stat(p *Proc) (*vfs.Info, error) {
	return vfs.StreamInfo(fs.ModeSocket|0o777, 5, p.started), nil
}

func (s socketStream) close() { s.socket.Close() }
