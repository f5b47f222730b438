package host

import (
	"net/netip"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vsh/vsh/internal/kernel/loopback"
	"github.com/vsh/vsh/proc"
)

// A bridge joins one jail's private network to the loopback inside the shell, so that the shell's
// jails, curl and modules all reach each other's TCP servers. Whatever port listens on one side,
// it listens on at the other, and passes the bytes on. None of its sockets is in the host's network.
// Only the call's own goroutine uses it, and nothing in it waits.
type bridge struct {
	p    *proc.Proc
	jail *namespace

	exported map[int]*export // the jail's servers, by port
	imported map[int][]int   // the jail's sockets that stand for the shell's servers
	links    []*link

	nextLook   time.Time
	lastActive time.Time
	isBlind    bool // the jail's servers cannot be listed
}

type export struct {
	listener *proc.File // in the shell
	address  netip.Addr // in the jail
}

// A link is one connection.
type link struct {
	inShell         *proc.File
	inJail          int
	toJail, toShell flow
}

// A flow is one direction of a link.
type flow struct {
	buffer, unsent []byte
	ended          bool
}

const (
	mostLinks = 256
	// firstLook spares a short call the cost of entering its network.
	firstLook = 30 * time.Millisecond
)

func newBridge(p *proc.Proc, jail *namespace) *bridge {
	b := &bridge{p: p, jail: jail, exported: map[int]*export{}, imported: map[int][]int{}, nextLook: time.Now().Add(firstLook)}
	b.importServers()
	return b
}

func (b *bridge) close() {
	for _, l := range b.links {
		b.closeLink(l)
	}
	for _, e := range b.exported {
		_ = e.listener.Close()
	}
	for _, fds := range b.imported {
		closeSockets(fds)
	}
}

func closeSockets(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}

// watches returns the jail's sockets to wait on, and for how long. The shell's cannot be waited on with them.
func (b *bridge) watches() (watches []unix.PollFd, wait time.Duration) {
	for _, fds := range b.imported {
		for _, fd := range fds {
			if len(b.links) < mostLinks {
				watches = append(watches, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
			}
		}
	}
	for _, l := range b.links {
		if len(l.toShell.unsent) == 0 && !l.toShell.ended {
			watches = append(watches, unix.PollFd{Fd: int32(l.inJail), Events: unix.POLLIN})
		}
	}
	return watches, min(time.Since(b.lastActive)/4, longestWait)
}

// step does all that can be done now. Spoke says that the program has written something, which may be that it listens.
func (b *bridge) step(spoke bool) {
	const afterOutput = 2 * time.Millisecond
	untilLook := time.Until(b.nextLook)
	if untilLook <= 0 || spoke && b.jail.diag >= 0 && untilLook < longestWait-afterOutput {
		b.nextLook = time.Now().Add(longestWait)
		b.exportServers()
		b.importServers()
	}
	b.accept()
	b.links = slices.DeleteFunc(b.links, func(l *link) bool {
		isOver := b.carry(l)
		if isOver {
			b.closeLink(l)
		}
		return isOver
	})
}

func (b *bridge) exportServers() {
	if b.isBlind {
		return
	}
	servers, err := b.jail.listeners()
	b.isBlind = err != nil
	for port, e := range b.exported {
		if _, listens := servers[port]; !listens {
			_ = e.listener.Close()
			delete(b.exported, port)
		}
	}
	for port, address := range servers {
		if b.exported[port] != nil || len(b.imported[port]) > 0 || len(b.exported) == mostLinks {
			continue
		}
		listener := b.p.NewSocket(int(loopback.Inet6), false)
		anyHost := loopback.Address{Host: string(netip.IPv6Unspecified().AsSlice()), Port: port}
		if listener.Socket().Bind(anyHost) != nil || listener.Socket().Listen() != nil { // another has the port, for now
			_ = listener.Close()
			continue
		}
		b.exported[port] = &export{listener, address}
	}
}

func (b *bridge) importServers() {
	ports := b.p.ListeningPorts()
	for port, fds := range b.imported {
		if !slices.Contains(ports, port) {
			closeSockets(fds)
			delete(b.imported, port)
		}
	}
	for _, port := range ports {
		if _, tried := b.imported[port]; !tried && b.exported[port] == nil && len(b.imported) < mostLinks {
			b.imported[port] = b.listenInJail(port)
		}
	}
}

// listenInJail listens on any address, as the jail's loopback may not be up yet.
func (b *bridge) listenInJail(port int) (fds []int) {
	for family, address := range map[int]unix.Sockaddr{unix.AF_INET: &unix.SockaddrInet4{Port: port}, unix.AF_INET6: &unix.SockaddrInet6{Port: port}} {
		fd, err := b.jail.socket(socketKind{family, unix.SOCK_STREAM, 0})
		if err != nil {
			continue
		}
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
		_ = unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 1) // of no use to the other family
		if unix.Bind(fd, address) != nil || unix.Listen(fd, unix.SOMAXCONN) != nil {
			_ = unix.Close(fd)
			continue
		}
		fds = append(fds, fd)
	}
	return fds
}

func (b *bridge) accept() {
	for port, e := range b.exported {
		for len(b.links) < mostLinks {
			socket, err := e.listener.Socket().Accept()
			if err != nil {
				break
			}
			b.join(b.p.OpenSocket(socket), b.dialJail(e.address, port))
		}
	}
	for port, listeners := range b.imported {
		for _, listener := range listeners {
			for len(b.links) < mostLinks {
				fd, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
				if err != nil {
					break
				}
				b.join(b.dialShell(port), fd)
			}
		}
	}
}

// dialJail returns -1 if it cannot connect. To Linux, the wildcard address of a server also means the loopback.
func (b *bridge) dialJail(host netip.Addr, port int) int {
	family, address := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: host.As16(), Port: port})
	if host.Is4() {
		family, address = unix.AF_INET, &unix.SockaddrInet4{Addr: host.As4(), Port: port}
	}
	fd, err := b.jail.socket(socketKind{family, unix.SOCK_STREAM, 0})
	if err != nil {
		return -1
	}
	if err := unix.Connect(fd, address); err != nil && err != unix.EINPROGRESS {
		_ = unix.Close(fd)
		return -1
	}
	return fd
}

// dialShell returns nil if it cannot connect.
func (b *bridge) dialShell(port int) *proc.File {
	for _, to := range []struct {
		family loopback.Family
		host   string
	}{{loopback.Inet, loopback.Localhost}, {loopback.Inet6, loopback.Localhost6}} {
		file := b.p.NewSocket(int(to.family), false)
		if file.Socket().Connect(loopback.Address{Host: to.host, Port: port}) == nil {
			return file
		}
		_ = file.Close()
	}
	return nil
}

func (b *bridge) join(inShell *proc.File, inJail int) {
	b.lastActive = time.Now()
	b.p.Meter.Reserve(2 * bufferSize)
	l := &link{inShell: inShell, inJail: inJail}
	if inShell == nil || inJail < 0 {
		b.closeLink(l)
		return
	}
	_ = unix.SetsockoptInt(inJail, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	l.toJail.buffer = make([]byte, bufferSize)
	l.toShell.buffer = make([]byte, bufferSize)
	b.links = append(b.links, l)
}

func (b *bridge) closeLink(l *link) {
	b.p.Meter.Release(2 * bufferSize)
	if l.inShell != nil {
		_ = l.inShell.Close()
	}
	_ = unix.Close(l.inJail)
}

// carry moves what is ready in both directions, and reports whether the connection is over.
func (b *bridge) carry(l *link) (isOver bool) {
	socket := l.inShell.Socket()
	toJailErr := b.move(&l.toJail,
		func(data []byte) (int, error) {
			n, _, err := socket.Receive(data, false)
			return n, err
		},
		func(data []byte) (int, error) { return unix.SendmsgN(l.inJail, data, nil, nil, unix.MSG_NOSIGNAL) },
		func() error { return unix.Shutdown(l.inJail, unix.SHUT_WR) })
	toShellErr := b.move(&l.toShell,
		func(data []byte) (int, error) { return unix.Read(l.inJail, data) },
		func(data []byte) (int, error) { return socket.Send(data, nil) },
		func() error { return socket.Shutdown(false, true) })
	if toJailErr != nil { // what the jail has sent may still be wanted
		l.toJail.unsent, l.toJail.ended = nil, true
	}
	return toShellErr != nil || l.toJail.ended && l.toShell.ended
}

// move passes on one buffer of a flow, or its end. That a side is not ready is no error.
func (b *bridge) move(f *flow, read, write func([]byte) (int, error), end func() error) error {
	unlessBusy := func(err error) error {
		if err == syscall.EAGAIN || err == syscall.EINTR {
			return nil
		}
		return err
	}
	if f.ended {
		return nil
	}
	if len(f.unsent) == 0 {
		n, err := read(f.buffer)
		if err != nil {
			return unlessBusy(err)
		}
		if n == 0 {
			f.ended = true
			return end()
		}
		f.unsent = f.buffer[:n]
	}
	n, err := write(f.unsent)
	if err != nil {
		return unlessBusy(err)
	}
	f.unsent = f.unsent[n:]
	b.lastActive = time.Now()
	return nil
}

// drain passes on what a program that has ended had sent, for as long as the shell's side takes it.
func (b *bridge) drain() {
	const patience = 200 * time.Millisecond
	for b.lastActive = time.Now(); len(b.links) > 0 && time.Since(b.lastActive) < patience; {
		b.links = slices.DeleteFunc(b.links, func(l *link) bool {
			isOver := b.carry(l) || l.toShell.ended
			if isOver {
				b.closeLink(l)
			}
			return isOver
		})
		b.p.Blocking(func() {}, func() { time.Sleep(time.Millisecond) })
	}
}
