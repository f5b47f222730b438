// Package loopback is the network inside one shell: stream and datagram sockets between its own
// processes. Nothing here reaches the host, and nothing waits: a call that would gives EAGAIN.
package loopback

import (
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A Family is a kind of address, by Linux's number for it.
type Family int

// The families.
const (
	Unix  Family = 1
	Inet  Family = 2
	Inet6 Family = 10
)

// An Address names a socket.
type Address struct {
	// Host is the 4 or 16 bytes of an IP address, or the name of a Unix socket.
	Host string
	Port int
	// File identifies the file that a Unix socket is bound to, which alone decides whom a path reaches.
	File [2]uint64
}

// The loopback addresses.
const (
	Localhost  = "\x7f\x00\x00\x01"
	Localhost6 = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01"

	mappedPrefix = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\xff" // of an IPv4 address as IPv6 has it
)

func isWildcard(host string) bool { return strings.Trim(host, "\x00") == "" }

// Unmapped returns an IP address as IPv4, if it is one.
func Unmapped(host string) string { return strings.TrimPrefix(host, mappedPrefix) }

// IsLocal reports whether an IP address is the shell's own.
func IsLocal(host string) bool {
	host = Unmapped(host)
	return isWildcard(host) || host == Localhost6 || len(host) == len(Localhost) && host[0] == Localhost[0]
}

// A Network is the sockets of a shell. Its lock guards them all.
type Network struct {
	pool *budget.Pool

	mu       sync.Mutex
	bound    map[binding][]*Socket
	lastPort int
}

// A binding is what sockets must have in common to be in each other's way.
type binding struct {
	datagrams bool
	port      int
	name      string
	file      [2]uint64
}

// New returns a network whose sockets and unread data are charged to pool.
func New(pool *budget.Pool) *Network { return &Network{pool: pool, bound: map[binding][]*Socket{}} }

// Close has nothing to do, as each socket is closed with its last descriptor.
func (n *Network) Close() error { return nil }

func (n *Network) charge(bytes int) {
	if breach := n.pool.Take(int64(bytes)); breach != nil {
		panic(breach)
	}
}

func (s *Socket) bindingOf(address Address) binding {
	switch {
	case s.Family != Unix:
		return binding{datagrams: s.Datagrams, port: address.Port}
	case address.File != [2]uint64{}:
		return binding{datagrams: s.Datagrams, file: address.File}
	}
	return binding{datagrams: s.Datagrams, name: address.Host}
}

// serves reports whether a bound socket gets what is sent to a host, on its port.
func (s *Socket) serves(host string) bool {
	own := Unmapped(s.local.Host)
	host = Unmapped(host)
	if s.Family == Unix || own == host {
		return true
	}
	return isWildcard(own) && (len(own) == len(host) || s.Family == Inet6 && !s.onlyV6)
}

// receiver returns the socket that is bound to an address and has the state, or nil.
func (s *Socket) receiver(address Address, state state) *Socket {
	for _, other := range s.network.bound[s.bindingOf(address)] {
		if other.serves(address.Host) && (s.Datagrams || other.state == state) {
			return other
		}
	}
	return nil
}

// freePort returns a port of Linux's ephemeral range that nothing is bound to, or 0.
func (s *Socket) freePort() int {
	const first, count = 32768, 28232
	n := s.network
	for range count {
		n.lastPort = (n.lastPort + 1) % count
		if port := first + n.lastPort; n.bound[s.bindingOf(Address{Port: port})] == nil {
			return port
		}
	}
	return 0
}

// Bind gives the socket its address. Port 0 asks for a free one.
func (s *Socket) Bind(address Address) error {
	defer s.lock()()
	return s.bind(address)
}

func (s *Socket) bind(address Address) error {
	if s.isBound || s.state != fresh {
		return syscall.EINVAL
	}
	if s.Family != Unix {
		if !IsLocal(address.Host) {
			return syscall.EADDRNOTAVAIL
		}
		if address.Port == 0 {
			address.Port = s.freePort()
		}
		if address.Port == 0 {
			return syscall.EADDRINUSE
		}
	}
	unbound := s.local
	s.local = address
	key := s.bindingOf(address)
	for _, other := range s.network.bound[key] {
		if s.overlaps(other) && !s.mayShareWith(other) {
			s.local = unbound
			return syscall.EADDRINUSE
		}
	}
	s.isBound = true
	s.network.bound[key] = append(s.network.bound[key], s)
	return nil
}

func (s *Socket) overlaps(other *Socket) bool {
	return s.serves(other.local.Host) || other.serves(s.local.Host)
}

func (s *Socket) mayShareWith(other *Socket) bool {
	return s.Family != Unix && (s.sharesPort && other.sharesPort || s.reusesAddress && other.reusesAddress && other.state != listening)
}

// bindIfNeeded gives an IP socket a free port, on the host from which it reaches another.
func (s *Socket) bindIfNeeded(host string) error {
	if s.isBound || s.Family == Unix {
		return nil
	}
	return s.bind(Address{Host: host})
}

func (s *Socket) unbind() {
	if !s.isBound {
		return
	}
	bound := s.network.bound
	key := s.bindingOf(s.local)
	bound[key] = slices.DeleteFunc(bound[key], func(other *Socket) bool { return other == s })
	if len(bound[key]) == 0 {
		delete(bound, key)
	}
	s.isBound = false
}

// spelled returns an address as the socket's family has it.
func (s *Socket) spelled(address Address) Address {
	if s.Family == Unix {
		return address
	}
	address.Host = Unmapped(address.Host)
	if s.Family == Inet6 && len(address.Host) == len(Localhost) {
		address.Host = mappedPrefix + address.Host
	}
	return address
}

// localhostFor returns the loopback address of the same IP version as host.
func localhostFor(host string) string {
	if len(Unmapped(host)) == len(Localhost) {
		return Localhost
	}
	return Localhost6
}

// ListeningPorts returns the ports on which a TCP socket listens.
func (n *Network) ListeningPorts() (ports []int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for key, sockets := range n.bound {
		if key.port != 0 && slices.ContainsFunc(sockets, func(s *Socket) bool { return s.state == listening }) {
			ports = append(ports, key.port)
		}
	}
	return ports
}
