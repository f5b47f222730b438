package wasm

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/loopback"
	"github.com/vsh/vsh/proc"
)

const (
	socketStream, socketDatagram = 1, 2
	protocolTCP, protocolUDP     = 6, 17

	messageUrgent    = 0x1
	messagePeek      = 0x2
	messageTruncated = 0x20
	messageDontWait  = 0x40
	messageWaitAll   = 0x100
	messageNoSignal  = 0x4000
)

func (g *guest) socket(fd int) *proc.Socket {
	socket := g.file(fd).Socket()
	if socket == nil {
		panic(errNotSocket)
	}
	return socket
}

// newSocket takes a family, a type with flags, and a protocol.
func (g *guest) newSocket(a arguments) *proc.File {
	family := loopback.Family(a.int(0))
	kind := a.u32(1) &^ (openNonblocking | openCloseOnExec)
	protocol := a.u32(2)
	switch {
	case family != loopback.Unix && family != loopback.Inet && family != loopback.Inet6:
		panic(errNoFamily)
	case kind == socketStream && (protocol == 0 || protocol == protocolTCP):
	case kind == socketDatagram && (protocol == 0 || protocol == protocolUDP):
	default:
		panic(errNoProtocol)
	}
	return g.p.NewSocket(int(family), kind == socketDatagram)
}

func (g *guest) sysSocket(a arguments) int { return g.adopt(g.newSocket(a), a.u32(1)) }

func (g *guest) sysSocketpair(a arguments) int {
	if loopback.Family(a.int(0)) != loopback.Unix {
		panic(errUnsupported)
	}
	near := g.newSocket(a)
	far := must(near.Socket().Pair(loopback.Address{}))
	return g.adoptPair(a.u32(3), near, g.p.OpenSocket(far), a.u32(1))
}

// addressAt reads a struct sockaddr of the socket's family.
func (g *guest) addressAt(socket *proc.Socket, address, size uint32) loopback.Address {
	const unixSize, inetSize, inet6Size = 110, 16, 24
	if size < 2 || size > 128 {
		panic(errInvalid)
	}
	in := g.bytes(address, size)
	family := loopback.Family(binary.LittleEndian.Uint16(in))
	switch {
	case family != socket.Family:
		panic(errNoFamily)
	case family == loopback.Inet && size >= inetSize:
		return loopback.Address{Host: string(in[4:8]), Port: int(binary.BigEndian.Uint16(in[2:]))}
	case family == loopback.Inet6 && size >= inet6Size:
		return loopback.Address{Host: string(in[8:24]), Port: int(binary.BigEndian.Uint16(in[2:]))}
	case family != loopback.Unix || size == 2 || size > unixSize:
		panic(errInvalid)
	case in[2] == 0: // an abstract name
		return loopback.Address{Host: string(in[2:])}
	}
	path, _, _ := bytes.Cut(in[2:], []byte{0})
	return loopback.Address{Host: string(path)}
}

func isPath(socket *proc.Socket, address loopback.Address) bool {
	return socket.Family == loopback.Unix && address.Host != "" && address.Host[0] != 0
}

// destinationAt is addressAt, with the file that a path leads to.
func (g *guest) destinationAt(socket *proc.Socket, address, size uint32) loopback.Address {
	return g.withFile(socket, g.addressAt(socket, address, size))
}

func (g *guest) withFile(socket *proc.Socket, address loopback.Address) loopback.Address {
	if isPath(socket, address) {
		info := must(g.p.FS.Stat(address.Host))
		address.File = [2]uint64{info.Dev, info.Ino}
	}
	return address
}

// putAddress stores as much of a struct sockaddr as there is room for, and then its size in place of the room.
func (g *guest) putAddress(socket *proc.Socket, value loopback.Address, address, sizeAddress uint32) {
	if address == 0 {
		return
	}
	out := binary.LittleEndian.AppendUint16(nil, uint16(socket.Family))
	port := string(binary.BigEndian.AppendUint16(nil, uint16(value.Port)))
	zeros := strings.Repeat("\x00", 4)
	switch {
	case socket.Family == loopback.Inet:
		out = append(out, port+value.Host+zeros+zeros...)
	case socket.Family == loopback.Inet6:
		out = append(out, port+zeros+value.Host+zeros...)
	case isPath(socket, value):
		out = append(out, value.Host+"\x00"...)
	default:
		out = append(out, value.Host...)
	}
	room := get32(g.bytes(sizeAddress, 4))
	copy(g.bytes(address, min(room, uint32(len(out)))), out)
	g.answer(sizeAddress, len(out))
}

func (g *guest) sysBind(a arguments) int {
	socket := g.socket(a.int(0))
	address := g.addressAt(socket, a.u32(1), a.u32(2))
	if isPath(socket, address) {
		err := g.p.FS.Mkfifo(address.Host, fs.ModePerm)
		if toErrno(err) == errExists {
			panic(errAddressInUse)
		}
		check(err)
		check(g.p.FS.Chmod(address.Host, fs.ModePerm&^g.p.FS.Umask|socketFile&^fs.ModeType))
	}
	return done(socket.Bind(g.withFile(socket, address)))
}

func (g *guest) sysListen(a arguments) int { return done(g.socket(a.int(0)).Listen()) }

func (g *guest) sysAccept(a arguments) int {
	file, listener := g.file(a.int(0)), g.socket(a.int(0))
	for {
		g.freeDescriptor(0)
		accepted, err := listener.Accept()
		if err == syscall.EAGAIN {
			g.awaitFile(file, false, true)
			continue
		}
		fd := g.adopt(g.p.OpenSocket(must(accepted, err)), a.u32(3))
		g.putAddress(accepted, must(accepted.Remote()), a.u32(1), a.u32(2))
		return fd
	}
}

func (g *guest) sysConnect(a arguments) int {
	socket := g.socket(a.int(0))
	address := g.destinationAt(socket, a.u32(1), a.u32(2))
	err := socket.Connect(address)
	if (err == syscall.ENETUNREACH || err == syscall.ECONNREFUSED) && socket.Family != loopback.Unix && !socket.Datagrams {
		if g.connectOutward(socket, address) {
			return 0
		}
	}
	return done(err)
}

func (g *guest) sysGetsockname(a arguments) int {
	socket := g.socket(a.int(0))
	g.putAddress(socket, socket.Local(), a.u32(1), a.u32(2))
	return 0
}

func (g *guest) sysGetpeername(a arguments) int {
	socket := g.socket(a.int(0))
	g.putAddress(socket, must(socket.Remote()), a.u32(1), a.u32(2))
	return 0
}

func (g *guest) sysShutdown(a arguments) int {
	const receiving, sending, both = 0, 1, 2
	how := a.u32(1)
	if how > both {
		panic(errInvalid)
	}
	return done(g.socket(a.int(0)).Shutdown(how != sending, how != receiving))
}

func (g *guest) sysSetsockopt(a arguments) int {
	socket := g.socket(a.int(0))
	if a.u32(4) == 0 {
		panic(errInvalid)
	}
	var value [4]byte
	copy(value[:], g.bytes(a.u32(3), min(a.u32(4), 4)))
	return done(socket.SetOption(loopback.Option{Level: a.int(1), Name: a.int(2)}, int(int32(get32(value[:])))))
}

func (g *guest) sysGetsockopt(a arguments) int {
	value := socketOption(g.socket(a.int(0)), loopback.Option{Level: a.int(1), Name: a.int(2)})
	out := g.bytes(a.u32(3), min(get32(g.bytes(a.u32(4), 4)), 4))
	g.answer(a.u32(4), copy(out, binary.LittleEndian.AppendUint32(nil, uint32(value))))
	return 0
}

func socketOption(socket *proc.Socket, option loopback.Option) int {
	const socketLevel = 1
	const kind, failure, sendBuffer, receiveBuffer, listens, protocol, family = 3, 4, 7, 8, 30, 38, 39
	value, isSet := socket.Option(option)
	switch {
	case option.Level != socketLevel:
	case option.Name == failure:
		return int(toErrno(socket.TakeFailure()).linuxNumber())
	case option.Name == family:
		return int(socket.Family)
	case option.Name == kind && socket.Datagrams:
		return socketDatagram
	case option.Name == kind:
		return socketStream
	case option.Name == protocol && socket.Family == loopback.Unix:
	case option.Name == protocol && socket.Datagrams:
		return protocolUDP
	case option.Name == protocol:
		return protocolTCP
	case option.Name == listens && socket.IsListening():
		return 1
	case (option.Name == sendBuffer || option.Name == receiveBuffer) && !isSet:
		return loopback.BufferSize
	}
	return value
}

func (g *guest) sysSendto(a arguments) int {
	return g.send(g.file(a.int(0)), oneBuffer(a[1:]), a.u32(3), g.optionalDestination(a.int(0), a[4:]))
}

// optionalDestination takes the address and the size of a struct sockaddr, which may be null.
func (g *guest) optionalDestination(fd int, a arguments) *loopback.Address {
	socket := g.socket(fd)
	if a.u32(0) == 0 || !socket.Datagrams {
		return nil
	}
	return new(g.destinationAt(socket, a.u32(0), a.u32(1)))
}

func (g *guest) sysSendmsg(a arguments) int {
	header := g.words(a.u32(1), 7)
	if header.u32(5) != 0 { // control messages, as for passing descriptors
		panic(errUnsupported)
	}
	return g.send(g.file(a.int(0)), g.buffers(header[2:]), a.u32(2), g.optionalDestination(a.int(0), header))
}

func (g *guest) send(file *openFile, list []buffer, flags uint32, to *loopback.Address) int {
	socket := file.Socket()
	mayWait := flags&messageDontWait == 0
	switch {
	case flags&messageUrgent != 0:
		panic(errUnsupported)
	case !socket.Datagrams && flags&messageNoSignal != 0:
		return g.writeAll(file, list, mayWait, func(piece []byte) (int, error) {
			g.p.Meter.Scan(len(piece))
			return socket.Send(piece, nil)
		})
	case !socket.Datagrams:
		return g.writeAll(file, list, mayWait, file.TryWrite)
	case totalSize(list) > loopback.MaxDatagram:
		panic(errMessageSize)
	}
	var datagram []byte
	for _, b := range list {
		datagram = append(datagram, g.bytes(b.address, b.size)...)
	}
	g.p.Meter.Scan(len(datagram))
	for {
		n, err := socket.Send(datagram, to)
		if err != syscall.EAGAIN {
			return must(n, err)
		}
		g.awaitFile(file, true, mayWait)
	}
}

func (g *guest) sysRecvfrom(a arguments) int {
	socket := g.socket(a.int(0))
	n, from, _ := g.receive(g.file(a.int(0)), oneBuffer(a[1:]), a.u32(3))
	g.putSender(socket, from, a.u32(4), a.u32(5))
	return n
}

func (g *guest) sysRecvmsg(a arguments) int {
	socket := g.socket(a.int(0))
	at := a.u32(1)
	header := g.words(at, 7)
	n, from, truncated := g.receive(g.file(a.int(0)), g.buffers(header[2:]), a.u32(2))
	g.putSender(socket, from, header.u32(0), at+4)
	flags := 0
	if truncated {
		flags = messageTruncated
	}
	g.putWords(at+20, 0, flags)
	return n
}

func (g *guest) putSender(socket *proc.Socket, from loopback.Address, address, sizeAddress uint32) {
	if from.Host != "" {
		g.putAddress(socket, from, address, sizeAddress)
	} else if address != 0 {
		g.answer(sizeAddress, 0)
	}
}

func (g *guest) receive(file *openFile, list []buffer, flags uint32) (n int, from loopback.Address, truncated bool) {
	socket := file.Socket()
	if flags&messageUrgent != 0 {
		panic(errInvalid)
	}
	wanted := totalSize(list)
	peek := flags&messagePeek != 0
	for {
		// The data passes through a copy, as one datagram or one look may fill several buffers.
		data := make([]byte, min(wanted-n, receivable(socket)))
		count, sender, err := socket.Receive(data, peek)
		if err == syscall.EAGAIN && (n == 0 || file.flags&flagNonblocking == 0) {
			g.awaitFile(file, false, flags&messageDontWait == 0)
			continue
		}
		if err != nil {
			return moved(n, err), from, false
		}
		truncated = count > len(data)
		data = data[:min(count, len(data))]
		g.p.Meter.Scan(len(data))
		start := n
		n, _ = g.move(list, n, func(piece []byte, offset int) (int, error) { return copy(piece, data[offset-start:]), nil })
		if truncated && flags&messageTruncated != 0 {
			n = count
		}
		if flags&messageWaitAll == 0 || peek || socket.Datagrams || count == 0 || n == wanted {
			return n, sender, truncated
		}
	}
}

// receivable returns how much room the next receiving needs. A datagram may come just before it.
func receivable(socket *proc.Socket) int {
	if unread := socket.Unread(); unread > 0 {
		return unread
	}
	if socket.Datagrams {
		return loopback.MaxDatagram
	}
	return pipeAtom
}
