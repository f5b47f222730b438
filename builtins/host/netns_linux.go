package host

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A namespace is a jail's private network, in which vsh can open sockets of its own.
type namespace struct {
	user, net int
	spare     map[socketKind][]int
	diag      int // for asking what listens; -1 until it is needed
}

type socketKind struct{ family, style, protocol int }

func openNamespace(pid int) (*namespace, error) {
	net, err := unix.Open(fmt.Sprintf("/proc/%d/ns/net", pid), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	var theirs, ours unix.Stat_t
	user := -1
	err = errors.Join(unix.Fstat(net, &theirs), unix.Stat("/proc/self/ns/net", &ours))
	if err == nil && theirs.Ino == ours.Ino {
		err = errors.New("it is the host's network")
	}
	if err == nil {
		user, err = unix.IoctlRetInt(net, unix.NS_GET_USERNS)
	}
	if err != nil {
		_ = unix.Close(net)
		return nil, err
	}
	return &namespace{user: user, net: net, spare: map[socketKind][]int{}, diag: -1}, nil
}

func (n *namespace) close() {
	fds := []int{n.user, n.net, n.diag}
	for _, spare := range n.spare {
		fds = append(fds, spare...)
	}
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}

// socket returns a new socket of the namespace that never blocks.
func (n *namespace) socket(kind socketKind) (int, error) {
	if len(n.spare[kind]) == 0 {
		made, err := n.makeSockets(kind)
		if err != nil {
			return -1, err
		}
		n.spare[kind] = made
	}
	fd := n.spare[kind][0]
	n.spare[kind] = n.spare[kind][1:]
	return fd, nil
}

// A socketOrder is all that the child of forkToMakeSockets uses, as it can allocate nothing.
type socketOrder struct {
	user, net, report       uintptr
	family, style, protocol uintptr
	count                   int
	made                    [8]int32 // each one more than its descriptor
}

// makeSockets has a child enter the namespace, which a process with several threads cannot do.
// The child shares this process's descriptors, so what it opens is simply there.
func (n *namespace) makeSockets(kind socketKind) (fds []int, err error) {
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
		return nil, err
	}
	defer func() { _, _ = unix.Close(pipe[0]), unix.Close(pipe[1]) }()
	order := &socketOrder{
		user: uintptr(n.user), net: uintptr(n.net), report: uintptr(pipe[1]), count: 1,
		family: uintptr(kind.family), style: uintptr(kind.style | unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK), protocol: uintptr(kind.protocol),
	}
	if kind.style == unix.SOCK_STREAM { // a fork is dear, and connections come in numbers
		order.count = len(order.made)
	}
	pid, err := withSignalsBlocked(func() (uintptr, syscall.Errno) { return forkToMakeSockets(order) })
	if err != nil {
		return nil, err
	}
	for err = unix.EINTR; err == unix.EINTR; {
		_, err = unix.Wait4(pid, nil, 0, nil)
	}
	_, _ = unix.Read(pipe[0], unsafe.Slice((*byte)(unsafe.Pointer(&order.made)), unsafe.Sizeof(order.made)))
	for _, made := range order.made {
		if made > 0 {
			fds = append(fds, int(made)-1)
		}
	}
	if len(fds) == 0 {
		return nil, errors.New("cannot open a socket in the jail's network")
	}
	return fds, nil
}

// withSignalsBlocked keeps Go's handlers from running in a child that has none of Go's threads.
func withSignalsBlocked(fork func() (uintptr, syscall.Errno)) (pid int, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, old unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &old); err != nil {
		return 0, err
	}
	defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &old, nil) }()
	child, errno := fork()
	if errno != 0 {
		return 0, errno
	}
	return int(child), nil
}

// forkToMakeSockets returns only in the parent. The child has no runtime, so it makes raw system
// calls and nothing else. If it cannot enter the namespace it opens nothing, as that would be the host's.
//
//go:nosplit
//go:norace
func forkToMakeSockets(o *socketOrder) (uintptr, syscall.Errno) {
	flags, stack := uintptr(unix.CLONE_FILES|unix.SIGCHLD), uintptr(0)
	if runtime.GOARCH == "s390x" {
		flags, stack = stack, flags
	}
	pid, _, errno := syscall.RawSyscall6(unix.SYS_CLONE, flags, stack, 0, 0, 0, 0)
	if errno != 0 || pid != 0 {
		return pid, errno
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_SETNS, o.user, unix.CLONE_NEWUSER, 0, 0, 0, 0) // root can do without
	_, _, errno = syscall.RawSyscall6(unix.SYS_SETNS, o.net, unix.CLONE_NEWNET, 0, 0, 0, 0)
	for i := 0; i < o.count && i < len(o.made) && errno == 0; i++ {
		var fd uintptr
		fd, _, errno = syscall.RawSyscall6(unix.SYS_SOCKET, o.family, o.style, o.protocol, 0, 0, 0)
		if errno == 0 {
			o.made[i] = int32(fd) + 1
		}
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, o.report, uintptr(unsafe.Pointer(&o.made)), unsafe.Sizeof(o.made), 0, 0, 0)
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0)
	}
}

// listeners returns the address of a listening TCP socket for each port that has one. It asks
// through sock_diag(7), as /proc/net/tcp would go through every connection of the host.
func (n *namespace) listeners() (map[int]netip.Addr, error) {
	if n.diag < 0 {
		diag, err := n.socket(socketKind{unix.AF_NETLINK, unix.SOCK_DGRAM, unix.NETLINK_SOCK_DIAG})
		if err != nil {
			return nil, err
		}
		n.diag = diag
	}
	found := map[int]netip.Addr{}
	for _, family := range []byte{unix.AF_INET6, unix.AF_INET} {
		if err := n.addListeners(found, family); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (n *namespace) addListeners(found map[int]netip.Addr, family byte) error {
	const requestSize, listening = 56, 10
	request := make([]byte, unix.NLMSG_HDRLEN+requestSize)
	binary.NativeEndian.PutUint32(request, uint32(len(request)))
	binary.NativeEndian.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	copy(request[unix.NLMSG_HDRLEN:], []byte{family, unix.IPPROTO_TCP})
	binary.NativeEndian.PutUint32(request[unix.NLMSG_HDRLEN+4:], 1<<listening)
	if _, err := unix.Write(n.diag, request); err != nil {
		return err
	}
	answer := make([]byte, 32<<10)
	for {
		size, err := unix.Read(n.diag, answer)
		if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(answer[:size])
		if err != nil {
			return err
		}
		for _, message := range messages {
			switch data := message.Data; {
			case message.Header.Type == unix.NLMSG_DONE:
				return nil
			case message.Header.Type != unix.SOCK_DIAG_BY_FAMILY || len(data) < 24:
				return errors.New("the kernel does not list sockets")
			case family == unix.AF_INET:
				found[int(binary.BigEndian.Uint16(data[4:]))] = netip.AddrFrom4([4]byte(data[8:]))
			default:
				found[int(binary.BigEndian.Uint16(data[4:]))] = netip.AddrFrom16([16]byte(data[8:])).Unmap()
			}
		}
	}
}
