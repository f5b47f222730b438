package chunks

import (
	"os"
	"sync/atomic"
)

var writeBehind struct {
	isOn      atomic.Bool
	unwritten atomic.Int64
}

// WriteBehind has all later spills go to the disk steadily. Otherwise the system gathers gigabytes of
// them and writes those at once, which is quicker, but holds up every sync on that disk meanwhile.
func WriteBehind() { writeBehind.isOn.Store(true) }

func noteSpilled(file *os.File, length int) {
	const batch = 256 << 10
	if !writeBehind.isOn.Load() || writeBehind.unwritten.Add(int64(length)) < batch {
		return
	}
	writeBehind.unwritten.Store(0)
	startWriting(file)
}
