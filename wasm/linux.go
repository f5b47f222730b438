package wasm

import (
	"bytes"
	"sync"
)

// The toolbox's programs are built on musl, and make Linux's system calls through one import. The
// numbers and structures are those of 32-bit RISC-V. docs/wasi.md says what is served.

// A systemCall returns its result, or panics with an errno.
type systemCall func(*guest, arguments) int

// vsh's own calls, as toolbox/libc/include/vsh.h has them.
const (
	callSpawn = 1000 + iota
	callNextSignal
	callResolve
	callRelayCertificate
	callDerive
	callNextJob
	callTakeResult
)

func systemCalls() map[uint32]systemCall {
	succeeds := func(*guest, arguments) int { return 0 }
	needsOpenFile := func(g *guest, a arguments) int {
		g.file(a.int(0))
		return 0
	}
	userID := func(*guest, arguments) int { return user }
	return map[uint32]systemCall{
		17:  (*guest).sysGetcwd,
		23:  (*guest).sysDup,
		24:  (*guest).sysDup3,
		25:  (*guest).sysFcntl,
		29:  (*guest).sysIoctl,
		32:  (*guest).sysFlock,
		33:  (*guest).sysMknod,
		34:  (*guest).sysMkdir,
		35:  (*guest).sysUnlink,
		36:  (*guest).sysSymlink,
		37:  (*guest).sysLink,
		43:  (*guest).sysStatfs,
		44:  (*guest).sysFstatfs,
		45:  (*guest).sysTruncate,
		46:  (*guest).sysFtruncate,
		47:  (*guest).sysFallocate,
		48:  func(g *guest, a arguments) int { return g.sysAccess(append(a[:3:3], 0)) },
		49:  (*guest).sysChdir,
		50:  (*guest).sysFchdir,
		52:  (*guest).sysFchmod,
		53:  func(g *guest, a arguments) int { return g.sysChmod(append(a[:3:3], 0)) },
		54:  (*guest).sysChown,
		55:  (*guest).sysFchown,
		56:  (*guest).sysOpen,
		57:  (*guest).sysClose,
		59:  (*guest).sysPipe,
		61:  (*guest).sysGetdents,
		62:  (*guest).sysSeek,
		63:  func(g *guest, a arguments) int { return g.readInto(a.int(0), oneBuffer(a[1:])) },
		64:  func(g *guest, a arguments) int { return g.writeFrom(a.int(0), oneBuffer(a[1:])) },
		65:  func(g *guest, a arguments) int { return g.readInto(a.int(0), g.buffers(a[1:])) },
		66:  func(g *guest, a arguments) int { return g.writeFrom(a.int(0), g.buffers(a[1:])) },
		67:  func(g *guest, a arguments) int { return g.readAtOffset(a, oneBuffer(a[1:])) },
		68:  func(g *guest, a arguments) int { return g.writeAtOffset(a, oneBuffer(a[1:])) },
		69:  func(g *guest, a arguments) int { return g.readAtOffset(a, g.buffers(a[1:])) },
		70:  func(g *guest, a arguments) int { return g.writeAtOffset(a, g.buffers(a[1:])) },
		78:  (*guest).sysReadlink,
		81:  succeeds,      // sync
		82:  needsOpenFile, // fsync
		83:  needsOpenFile, // fdatasync
		93:  (*guest).sysExitThread,
		94:  (*guest).sysExit,
		95:  (*guest).sysWait,
		96:  (*guest).sysSetTIDAddress,
		102: (*guest).sysGetitimer,
		103: (*guest).sysSetitimer,
		123: (*guest).sysGetaffinity,
		124: (*guest).sysYield,
		129: (*guest).sysKill,
		130: (*guest).sysKillThread,
		131: func(g *guest, a arguments) int { return g.sysKillThread(a[1:]) },
		133: (*guest).sysSigsuspend,
		134: (*guest).sysSigaction,
		135: (*guest).sysSigprocmask,
		136: (*guest).sysSigpending,
		140: (*guest).sysSetpriority,
		141: (*guest).sysGetpriority,
		143: setsIDs(2), // setregid
		144: setsIDs(1), // setgid
		145: setsIDs(2), // setreuid
		146: setsIDs(1), // setuid
		147: setsIDs(3), // setresuid
		148: (*guest).sysGetresuid,
		149: setsIDs(3), // setresgid
		150: (*guest).sysGetresuid,
		153: (*guest).sysTimes,
		154: (*guest).sysSetpgid,
		155: func(g *guest, a arguments) int { return g.process(a.int(0)).GroupID },
		156: func(g *guest, a arguments) int { return g.process(a.int(0)).SessionID },
		157: (*guest).sysSetsid,
		158: (*guest).sysGetgroups,
		160: (*guest).sysUname,
		165: (*guest).sysGetrusage,
		166: (*guest).sysUmask,
		172: func(g *guest, _ arguments) int { return g.p.PID() },
		173: func(g *guest, _ arguments) int { return g.p.ParentPID() },
		174: userID,
		175: userID,
		176: userID,
		177: userID,
		178: func(g *guest, _ arguments) int { return g.current.id },
		179: (*guest).sysSysinfo,
		198: (*guest).sysSocket,
		199: (*guest).sysSocketpair,
		200: (*guest).sysBind,
		201: (*guest).sysListen,
		202: func(g *guest, a arguments) int { return g.sysAccept(append(a[:3:3], 0)) },
		203: (*guest).sysConnect,
		204: (*guest).sysGetsockname,
		205: (*guest).sysGetpeername,
		206: (*guest).sysSendto,
		207: (*guest).sysRecvfrom,
		208: (*guest).sysSetsockopt,
		209: (*guest).sysGetsockopt,
		210: (*guest).sysShutdown,
		211: (*guest).sysSendmsg,
		212: (*guest).sysRecvmsg,
		220: (*guest).sysClone,
		221: (*guest).sysExecve,
		223: needsOpenFile, // fadvise
		242: (*guest).sysAccept,
		261: (*guest).sysPrlimit,
		276: (*guest).sysRename,
		278: (*guest).sysGetrandom,
		291: (*guest).sysStat,
		403: (*guest).sysClockTime,
		406: (*guest).sysClockResolution,
		407: (*guest).sysSleep,
		412: (*guest).sysSetTimes,
		413: (*guest).sysSelect,
		414: (*guest).sysPoll,
		421: (*guest).sysSigtimedwait,
		422: (*guest).sysFutex,
		439: (*guest).sysAccess,
		452: (*guest).sysChmod,

		callSpawn:            (*guest).sysSpawn,
		callNextSignal:       (*guest).sysNextSignal,
		callResolve:          (*guest).sysResolve,
		callRelayCertificate: (*guest).sysRelayCertificate,
		callDerive:           (*guest).sysDerive,
		callTakeResult:       (*guest).sysTakeResult,
	}
}

var systemCallTable struct {
	once  sync.Once
	calls [callTakeResult + 1]systemCall
}

func findSystemCall(number uint32) systemCall {
	table := &systemCallTable
	table.once.Do(func() {
		for number, call := range systemCalls() {
			table.calls[number] = call
		}
	})
	if int64(number) >= int64(len(table.calls)) {
		return nil
	}
	return table.calls[number]
}

// linux takes the number of a system call and six arguments. It returns a result, or Linux's errno negated.
func (g *guest) linux(a arguments) (result errno) {
	call := findSystemCall(a.u32(0))
	if call == nil {
		return errNoSystem.forLinux()
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case errno:
			result = r.forLinux()
		default:
			panic(r)
		}
	}()
	return errno(call(g, a[1:]))
}

// int64 joins the two arguments from i on.
func (a arguments) int64(i int) int64 { return int64(a.u32(i)) | int64(a.u32(i+1))<<32 }

// cString reads a string that ends in NUL, and is shorter than the limit.
func (g *guest) cString(address uint32, limit int, tooLong errno) string {
	const piece = 256
	var text []byte
	for len(text) < limit {
		part := g.bytes(address, uint32(max(min(piece, g.memorySize()-int64(address)), 1)))
		if end := bytes.IndexByte(part, 0); end >= 0 {
			if text == nil {
				return string(part[:end])
			}
			return string(append(text, part[:end]...))
		}
		text = append(text, part...)
		address += uint32(len(part))
	}
	panic(tooLong)
}

// putWords stores 32-bit numbers one after another.
func (g *guest) putWords(address uint32, words ...int) {
	out := g.array(address, uint32(len(words)), 4)
	for i, word := range words {
		put32(out[4*i:], uint32(word))
	}
}

// words reads 32-bit numbers, as arguments.
func (g *guest) words(address, count uint32) arguments {
	in := g.array(address, count, 4)
	words := make(arguments, count)
	for i := range words {
		words[i] = uint64(get32(in[4*i:]))
	}
	return words
}
