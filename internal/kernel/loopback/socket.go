package loopback

import (
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/sched"
)

const (
	// socketSize is charged for a socket, beside its data.
	socketSize = 1 << 10
	// maxBacklog is the most connections that wait to be accepted, whatever Listen asks for.
	maxBacklog = 4096
)

type state int

const (
	fresh state = iota
	listening
	connected
	closed
)

// A Socket is one end of a connection, a listener, or a place for datagrams.
type Socket struct {
	Family    Family
	Datagrams bool

	network *Network
	changed sched.Queue
	state   state

	local, remote Address
	isBound       bool
	peer          *Socket   // of a connection or a pair; it may be closed
	backlog       []*Socket // of a listener

	inbox
	cannotSend bool
	failure    error // to be reported once

	options                           map[Option]int
	reusesAddress, sharesPort, onlyV6 bool
}

// An Option is a level and a name, as setsockopt takes them.
type Option struct{ Level, Name int }

// The options that change what a socket does. Others are only remembered.
var (
	reuseAddress = Option{1, 2}
	reusePort    = Option{1, 15}
	onlyV6       = Option{41, 26}
)

// NewSocket returns a socket with no address.
func (n *Network) NewSocket(family Family, datagrams bool) *Socket {
	n.charge(socketSize)
	s := &Socket{Family: family, Datagrams: datagrams, network: n}
	switch family {
	case Inet:
		s.local.Host = strings.Repeat("\x00", len(Localhost))
	case Inet6:
		s.local.Host = strings.Repeat("\x00", len(Localhost6))
	}
	return s
}

func (s *Socket) lock() (unlock func()) {
	s.network.mu.Lock()
	return s.network.mu.Unlock
}

// SetOption sets an option whose value is a number.
func (s *Socket) SetOption(option Option, value int) error {
	const mostOptions = 32
	defer s.lock()()
	if _, known := s.options[option]; !known && len(s.options) == mostOptions {
		return syscall.ENOBUFS
	}
	if s.options == nil {
		s.options = map[Option]int{}
	}
	s.options[option] = value
	s.reusesAddress = s.options[reuseAddress] != 0
	s.sharesPort = s.options[reusePort] != 0
	s.onlyV6 = s.options[onlyV6] != 0
	return nil
}

// Option returns what SetOption has set, if anything.
func (s *Socket) Option(option Option) (value int, isSet bool) {
	defer s.lock()()
	value, isSet = s.options[option]
	return value, isSet
}

// Local returns the socket's own address.
func (s *Socket) Local() Address {
	defer s.lock()()
	return s.spelled(s.local)
}

// Remote returns the address that the socket is connected to.
func (s *Socket) Remote() (Address, error) {
	defer s.lock()()
	if s.state != connected {
		return Address{}, syscall.ENOTCONN
	}
	return s.spelled(s.remote), nil
}

// IsListening reports whether Listen has succeeded.
func (s *Socket) IsListening() bool {
	defer s.lock()()
	return s.state == listening
}

// TakeFailure returns an error that no call has reported yet.
func (s *Socket) TakeFailure() error {
	defer s.lock()()
	return s.takeFailure()
}

func (s *Socket) takeFailure() error {
	err := s.failure
	s.failure = nil
	return err
}

// Listen lets others connect.
func (s *Socket) Listen() error {
	defer s.lock()()
	switch {
	case s.Datagrams:
		return syscall.EOPNOTSUPP
	case s.state == listening:
		return nil
	case s.state != fresh, s.Family == Unix && !s.isBound:
		return syscall.EINVAL
	}
	if err := s.bindIfNeeded(s.local.Host); err != nil {
		return err
	}
	if other := s.receiver(s.local, listening); other != nil && !s.mayShareWith(other) {
		return syscall.EADDRINUSE
	}
	s.state = listening
	return nil
}

// Accept returns the oldest connection that waits.
func (s *Socket) Accept() (*Socket, error) {
	defer s.lock()()
	switch {
	case s.state != listening:
		return nil, syscall.EINVAL
	case len(s.backlog) == 0:
		return nil, syscall.EAGAIN
	}
	accepted := s.backlog[0]
	s.backlog[0] = nil
	s.backlog = s.backlog[1:]
	return accepted, nil
}

// Connect connects a stream to a listener at once, or chooses where datagrams go.
func (s *Socket) Connect(address Address) error {
	defer s.lock()()
	address, err := s.reachable(address)
	if err != nil {
		return err
	}
	if s.Datagrams {
		return s.aimAt(address)
	}
	if s.state != fresh {
		return syscall.EISCONN
	}
	listener := s.receiver(address, listening)
	if listener == nil || len(listener.backlog) == maxBacklog {
		return syscall.ECONNREFUSED
	}
	far, err := s.join(address, listener.Family)
	if err != nil {
		return err
	}
	listener.backlog = append(listener.backlog, far)
	listener.changed.WakeAll()
	return nil
}

// reachable returns the address that stands for a destination, if it is inside the shell.
func (s *Socket) reachable(address Address) (Address, error) {
	switch {
	case s.Family == Unix:
	case !IsLocal(address.Host):
		return address, syscall.ENETUNREACH
	case isWildcard(Unmapped(address.Host)):
		address.Host = localhostFor(address.Host)
	}
	return address, nil
}

func (s *Socket) aimAt(address Address) error {
	if s.Family == Unix && s.receiver(address, fresh) == nil {
		return syscall.ECONNREFUSED
	}
	if err := s.bindIfNeeded(localhostFor(address.Host)); err != nil {
		return err
	}
	s.state = connected
	s.remote = address
	s.peer = nil
	return nil
}

// Pair connects the socket to a new one, which passes for having the address.
func (s *Socket) Pair(address Address) (*Socket, error) {
	defer s.lock()()
	if s.state != fresh {
		return nil, syscall.EISCONN
	}
	return s.join(address, s.Family)
}

func (s *Socket) join(address Address, family Family) (far *Socket, _ error) {
	if err := s.bindIfNeeded(localhostFor(address.Host)); err != nil {
		return nil, err
	}
	if s.Family != Unix && isWildcard(s.local.Host) {
		s.local.Host = localhostFor(address.Host)
	}
	far = s.network.NewSocket(family, s.Datagrams)
	far.local = address
	far.connectTo(s)
	s.connectTo(far)
	return far, nil
}

func (s *Socket) connectTo(peer *Socket) {
	s.state = connected
	s.peer = peer
	s.remote = peer.local
	s.changed.WakeAll()
}

// Shutdown ends receiving, sending or both. A listener stops listening.
func (s *Socket) Shutdown(receiving, sending bool) error {
	defer s.lock()()
	if s.state == listening && receiving {
		s.stopListening()
		return nil
	}
	if s.state != connected {
		return syscall.ENOTCONN
	}
	s.ended = s.ended || receiving
	if sending {
		s.stopSending()
	}
	s.changed.WakeAll()
	return nil
}

func (s *Socket) stopSending() {
	s.cannotSend = true
	if s.peer != nil && !s.Datagrams {
		s.peer.ended = true
		s.peer.changed.WakeAll()
	}
}

func (s *Socket) stopListening() {
	for _, waiting := range s.backlog {
		waiting.peer.failure = syscall.ECONNRESET
		waiting.close()
	}
	s.backlog = nil
	s.state = fresh
	s.changed.WakeAll()
}

// Close frees the socket and its address.
func (s *Socket) Close() {
	defer s.lock()()
	s.close()
}

func (s *Socket) close() {
	s.stopListening()
	s.stopSending()
	s.unbind()
	s.network.pool.Give(int64(socketSize + s.charged))
	s.inbox = inbox{ended: true}
	s.state = closed
}
