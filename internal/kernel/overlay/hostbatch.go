package overlay

// A statBatch is some names in a host's folder that are asked about in a row. Each call to the system leaves the
// processor's caches and predictions cold, so the work between two calls costs far more than it does apart.
type statBatch struct {
	count   int
	places  [statBatchSize]int // of the names, in the caller's list
	results [statBatchSize]attributes
}

const statBatchSize = 32

func (b *statBatch) add(place int) (isFull bool) {
	b.places[b.count] = place
	b.count++
	return b.count == statBatchSize
}

// flush calls visit for each regular file, and empties the batch.
func (b *statBatch) flush(dir *openDir, names []string, info *Info, visit func(i int, info *Info)) {
	dir.lstatEach(names, b.places[:b.count], b.results[:b.count])
	for i, place := range b.places[:b.count] {
		if b.results[i].mode.IsRegular() {
			info.setFromHost(b.results[i])
			visit(place, info)
		}
	}
	b.count = 0
}
