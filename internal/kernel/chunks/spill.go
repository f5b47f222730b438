package chunks

import (
	"errors"
	"math/bits"
	"os"
	"runtime"
	"sync"
)

// canSpill is false where there may be no disk, as in a browser.
const canSpill = runtime.GOARCH != "wasm"

var errNoSpillFile = errors.New("there is no folder for temporary files")

// The spill file serves the whole process. It has no name, so nothing is left of it when the
// process ends, however that happens. Its slots have sizes that are powers of two, and a slot
// is used again once its chunk has been collected.
var spills struct {
	mu    sync.Mutex
	file  *os.File
	end   int64
	taken int
	free  map[int][]int64 // offsets, by the size of their slots
}

type slot struct {
	offset int64
	size   int
}

const smallestSlot = 256

// spill moves a chunk to disk. If that fails, it stays in memory.
func spill(c *Chunk) error {
	data, inMemory := c.InMemory()
	if !inMemory || len(data) == 0 {
		return nil
	}
	file, place, err := takeSlot(len(data))
	if err != nil {
		return err
	}
	if _, err := file.WriteAt(data, place.offset); err != nil {
		freeSlot(place)
		return err
	}
	noteSpilled(file, len(data))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.data = nil
	c.home = home{file: file, offset: place.offset}
	runtime.AddCleanup(c, freeSlot, place)
	return nil
}

func takeSlot(length int) (*os.File, slot, error) {
	spills.mu.Lock()
	defer spills.mu.Unlock()
	if spills.file == nil {
		file, err := NamelessFile()
		if errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) || isReadOnly(err) {
			return nil, slot{}, errNoSpillFile
		}
		if err != nil {
			return nil, slot{}, err
		}
		spills.file = file
		spills.free = map[int][]int64{}
	}
	place := slot{size: max(smallestSlot, 1<<bits.Len(uint(length-1)))}
	if free := spills.free[place.size]; len(free) > 0 {
		place.offset = free[len(free)-1]
		spills.free[place.size] = free[:len(free)-1]
	} else {
		place.offset = spills.end
		spills.end += int64(place.size)
	}
	spills.taken++
	return spills.file, place, nil
}

func freeSlot(place slot) {
	spills.mu.Lock()
	defer spills.mu.Unlock()
	spills.taken--
	if spills.taken == 0 && spills.file.Truncate(0) == nil {
		spills.end = 0
		clear(spills.free)
		return
	}
	if place.size == Size {
		punchHole(spills.file, place)
	}
	spills.free[place.size] = append(spills.free[place.size], place.offset)
}
