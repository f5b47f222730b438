package instrument

// CompileCost estimates the bytes that wazero needs to compile a module on two threads. The
// factors are measured: each thread's arenas grow with the largest function that it meets.
// It is quick, and counts a malformed module as far as it can be read.
func CompileCost(binary []byte) (cost int64) {
	const perByte, perFunction, perElementByte, perByteInProgress = 16, 512, 64, 2048
	var largest, second int64
	defer func() {
		_ = recover() // Rewrite says what is wrong
		cost += perByte*int64(len(binary)) + perByteInProgress*(largest+second)
	}()
	r := &reader{data: binary}
	for r.take(8); r.left() > 0; {
		switch id, section := r.byte(), (&reader{data: r.sized()}); id {
		case sectionType, sectionElement:
			cost += perElementByte * int64(section.left())
		case sectionCode:
			for range section.uint() {
				size := int64(len(section.sized()))
				largest, second = max(largest, size), max(second, min(largest, size))
				cost += perFunction
			}
		}
	}
	return cost
}
