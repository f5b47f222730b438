package chunks

import (
	"os"
	"sync/atomic"

	"github.com/vsh/vsh/internal/kernel/hostfile"
)

var writeBehind struct {
	isOn    atomic.Bool
	spilled atomic.Int64
}

// WriteBehind has all later spills go to the disk steadily, and leave the system's cache. Otherwise the system gathers
// gigabytes of them and writes those at once. That is quicker, but pushes out what others need, and holds up every sync on that disk.
func WriteBehind() { writeBehind.isOn.Store(true) }

func noteSpilled(file *os.File, length int) {
	const batch, mostCached = 256 << 10, 16 << 20
	if !writeBehind.isOn.Load() {
		return
	}
	after := writeBehind.spilled.Add(int64(length))
	before := after - int64(length)
	if before/batch != after/batch {
		startWriting(file)
	}
	if before/mostCached != after/mostCached {
		hostfile.Uncache(file)
	}
}
