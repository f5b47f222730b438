package wasm

import (
	"math"
	"time"

	"github.com/vsh/vsh/internal/kernel/overlay"
)

// user is the id of the user, and of the group, that a guest runs as.
const user = overlay.UID

// setsIDs returns a call that takes so many ids of users or groups, none of which can be another's.
func setsIDs(count int) systemCall {
	return func(_ *guest, a arguments) int {
		for i := range count {
			if a.int(i) != user && a.int(i) != -1 {
				panic(errNotPermitted)
			}
		}
		return 0
	}
}

func (g *guest) sysGetresuid(a arguments) int {
	for i := range 3 {
		g.answer(a.u32(i), user)
	}
	return 0
}

func (g *guest) sysGetgroups(a arguments) int {
	if a.int(0) > 0 {
		g.answer(a.u32(1), user)
	}
	return 1
}

func (g *guest) sysUname(a arguments) int {
	const fieldSize = 65
	fields := [...]string{"Linux", "vsh", "6.1.0", "#1 vsh", "wasm32", ""}
	out := g.array(a.u32(0), uint32(len(fields)), fieldSize)
	clear(out)
	for i, field := range fields {
		copy(out[i*fieldSize:], field)
	}
	return 0
}

// sysSysinfo describes the shell's memory as the machine's.
func (g *guest) sysSysinfo(a arguments) int {
	const unit = 4096
	allowance := g.p.Allowance()
	info := make([]int, 16)
	info[0] = int(g.p.Uptime() / time.Second)
	info[4] = int(min(allowance.Memory/unit, math.MaxInt32))
	info[5] = int(min(allowance.FreeMemory/unit, math.MaxInt32))
	info[10] = len(g.p.Processes())
	info[13] = unit
	g.putWords(a.u32(0), info...)
	return 0
}

func (g *guest) sysGetaffinity(a arguments) int {
	const size = 4
	if a.u32(1) < size {
		panic(errInvalid)
	}
	g.answer(a.u32(2), 1<<g.p.Workers()-1)
	return size
}

func (g *guest) sysGetrandom(a arguments) int {
	g.random(a)
	return a.int(1)
}

const mostNice = 19

func (g *guest) sysGetpriority(arguments) int { return mostNice + 1 - g.p.Niceness }

func (g *guest) sysSetpriority(a arguments) int {
	if a.int(1) != 0 && a.int(1) != g.p.PID() {
		panic(errNotPermitted)
	}
	if a.int(2) < g.p.Niceness {
		panic(errAccess)
	}
	g.p.Niceness = min(a.int(2), mostNice)
	return 0
}

// Resources, as getrlimit numbers them.
const (
	limitFileSize    = 1
	limitStack       = 3
	limitCore        = 4
	limitProcesses   = 6
	limitDescriptors = 7
	resources        = 16

	unlimited = math.MaxUint64
)

type resourceLimit struct{ soft, hard uint64 }

func (g *guest) initialLimits() []resourceLimit {
	limits := make([]resourceLimit, resources)
	for i := range limits {
		limits[i] = resourceLimit{unlimited, unlimited}
	}
	allowance := g.p.Allowance()
	limits[limitStack].soft = 8 << 20
	limits[limitCore].soft = 0
	limits[limitProcesses] = resourceLimit{uint64(allowance.Processes), uint64(allowance.Processes)}
	limits[limitDescriptors] = resourceLimit{uint64(allowance.Descriptors), uint64(allowance.Descriptors)}
	limits[limitFileSize].soft = uint64(allowance.FileSize)
	return limits
}

// sysPrlimit enforces the size of files and the number of descriptors. Other limits are only remembered.
func (g *guest) sysPrlimit(a arguments) int {
	if a.int(0) != 0 && a.int(0) != g.p.PID() {
		panic(errNotPermitted)
	}
	if a.u32(1) >= resources {
		panic(errInvalid)
	}
	if g.limits == nil {
		g.limits = g.initialLimits()
	}
	old := g.limits[a.u32(1)]
	if a.u32(2) != 0 {
		in := g.bytes(a.u32(2), 16)
		wanted := resourceLimit{get64(in), get64(in[8:])}
		if wanted.soft > wanted.hard {
			panic(errInvalid)
		}
		if wanted.hard > old.hard {
			panic(errNotPermitted)
		}
		g.limits[a.u32(1)] = wanted
		g.p.SetLimits(int64(g.limits[limitFileSize].soft), int(g.limits[limitDescriptors].soft))
	}
	if a.u32(3) != 0 {
		g.answer64(a.u32(3), int64(old.soft))
		g.answer64(a.u32(3)+8, int64(old.hard))
	}
	return 0
}
