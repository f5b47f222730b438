package loopback

import (
	"bytes"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/sched"
)

const (
	// BufferSize is how much unread data a socket takes.
	BufferSize = 256 << 10
	// MaxDatagram is the longest datagram.
	MaxDatagram = 65507
	// messageSize is charged for each piece of unread data, beside its bytes.
	messageSize = 128
	// leastRoom is what a stream must be able to take to count as writable.
	leastRoom = 4096
)

// An inbox is what has come for a socket and has not been read.
type inbox struct {
	messages []message
	charged  int
	ended    bool // nothing more will come
}

type message struct {
	data []byte
	read int // of a stream: how much of it
	from Address
}

func (s *Socket) room() int { return max(BufferSize-s.charged, 0) }

func (s *Socket) deliver(data []byte, from Address) {
	s.network.charge(messageSize + len(data))
	s.charged += messageSize + len(data)
	s.messages = append(s.messages, message{data: bytes.Clone(data), from: from})
	s.changed.WakeAll()
}

func (s *Socket) dropOldest() {
	size := messageSize + len(s.messages[0].data)
	s.network.pool.Give(int64(size))
	s.charged -= size
	s.messages[0] = message{}
	s.messages = s.messages[1:]
	if s.peer != nil {
		s.peer.changed.WakeAll()
	}
}

// Send sends as much of data as there is room for. Only a datagram may name where it goes.
func (s *Socket) Send(data []byte, to *Address) (int, error) {
	defer s.lock()()
	if err := s.takeFailure(); err != nil {
		return 0, err
	}
	switch {
	case s.cannotSend:
		return 0, syscall.EPIPE
	case s.Datagrams:
		return len(data), s.sendDatagram(data, to)
	case s.state != connected && s.Family == Unix:
		return 0, syscall.ENOTCONN
	case s.state != connected:
		return 0, syscall.EPIPE
	case len(data) == 0:
		return 0, nil
	case s.peer.state == closed && s.Family == Unix:
		return 0, syscall.EPIPE
	case s.peer.state == closed: // TCP learns of that only from the answer to what it sends
		s.cannotSend = true
		return len(data), nil
	case s.peer.room() < min(len(data), leastRoom):
		return 0, syscall.EAGAIN
	}
	data = data[:min(len(data), s.peer.room())]
	s.peer.deliver(data, Address{})
	return len(data), nil
}

func (s *Socket) sendDatagram(data []byte, to *Address) error {
	if len(data) > MaxDatagram {
		return syscall.EMSGSIZE
	}
	target, err := s.datagramTarget(to)
	switch {
	case err != nil:
		return err
	case target == nil && s.Family == Unix:
		return syscall.ECONNREFUSED
	case target == nil && s.state == connected:
		s.failure = syscall.ECONNREFUSED
	case target == nil:
	case target.room() > 0:
		from := s.local
		if s.Family != Unix && isWildcard(from.Host) {
			from.Host = localhostFor(target.local.Host)
		}
		target.deliver(data, from)
	case target == s.peer:
		return syscall.EAGAIN
	}
	return nil // a datagram that finds no room is lost
}

func (s *Socket) datagramTarget(to *Address) (*Socket, error) {
	switch {
	case to != nil:
	case s.peer != nil && s.peer.state == closed:
		return nil, nil
	case s.peer != nil:
		return s.peer, nil
	case s.state != connected:
		return nil, syscall.EDESTADDRREQ
	default:
		to = &s.remote
	}
	address, err := s.reachable(*to)
	if err != nil {
		return nil, err
	}
	return s.receiver(address, fresh), s.bindIfNeeded(s.local.Host)
}

// Receive reads into buffer, and leaves the data for the next reader if peek is set. It returns 0
// at the end of a stream. For a datagram it returns the whole length, which may be more than fitted.
func (s *Socket) Receive(buffer []byte, peek bool) (n int, from Address, err error) {
	defer s.lock()()
	switch {
	case len(s.messages) > 0 && s.Datagrams:
		first := s.messages[0]
		copy(buffer, first.data)
		if !peek {
			s.dropOldest()
		}
		return len(first.data), s.spelled(first.from), nil
	case len(s.messages) > 0:
		return s.receiveStream(buffer, peek), Address{}, nil
	case s.failure != nil:
		return 0, Address{}, s.takeFailure()
	case s.ended:
		return 0, Address{}, nil
	case s.state != connected && !s.Datagrams:
		return 0, Address{}, syscall.ENOTCONN
	}
	return 0, Address{}, syscall.EAGAIN
}

func (s *Socket) receiveStream(buffer []byte, peek bool) (n int) {
	for i := 0; i < len(s.messages) && n < len(buffer); {
		piece := &s.messages[i]
		count := copy(buffer[n:], piece.data[piece.read:])
		n += count
		switch {
		case peek:
			i++
		case piece.read+count == len(piece.data):
			s.dropOldest()
		default:
			piece.read += count
		}
	}
	return n
}

// Unread returns how many bytes wait to be read.
func (s *Socket) Unread() (n int) {
	defer s.lock()()
	for _, piece := range s.messages {
		n += len(piece.data) - piece.read
		if s.Datagrams {
			break
		}
	}
	return n
}

// Readiness says which calls would not give EAGAIN, and why.
type Readiness struct{ Readable, Writable, HungUp, Failed bool }

// Readiness has waiter, unless that is nil, woken when the answer may have changed.
func (s *Socket) Readiness(waiter *sched.Task) Readiness {
	defer s.lock()()
	if waiter != nil {
		s.changed.Join(waiter)
	}
	if s.state == listening {
		return Readiness{Readable: len(s.backlog) > 0}
	}
	unconnected := s.state == fresh && !s.Datagrams
	peerIsGone := s.peer != nil && s.peer.state == closed
	return Readiness{
		Readable: len(s.messages) > 0 || s.ended,
		Writable: s.peer == nil || s.cannotSend || s.peer.room() >= leastRoom,
		HungUp:   unconnected || s.ended && (s.cannotSend || s.Family == Unix && peerIsGone),
		Failed:   s.failure != nil,
	}
}
