package gitformat

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// ApplyDelta returns what a delta makes of its base, or false if it is corrupt.
func ApplyDelta(m *budget.Meter, base, delta string) (string, bool) {
	code := bytesOf(delta)
	baseSize, n := binary.Uvarint(code)
	size, k := binary.Uvarint(code[max(0, n):])
	if n <= 0 || k <= 0 || baseSize != uint64(len(base)) || size > math.MaxInt32 {
		return "", false
	}
	m.Fit(int(size))
	var out strings.Builder // unlike make, it does not clear what it is about to fill
	out.Grow(int(size))
	for code = code[n+k:]; len(code) > 0; {
		op, source := code[0], code[1:]
		start, length := uint64(0), uint64(op)
		if code = code[1:]; op >= 0x80 {
			var fields uint64
			for bit := range 7 {
				if op&(1<<bit) != 0 && len(code) > 0 {
					fields, code = fields|uint64(code[0])<<(8*bit), code[1:]
				}
			}
			if source, start, length = bytesOf(base), fields&math.MaxUint32, fields>>32; length == 0 {
				length = 0x10000
			}
		} else {
			code = code[min(int(op), len(code)):]
		}
		if op == 0 || start+length > uint64(len(source)) || uint64(out.Len())+length > size {
			return "", false
		}
		out.Write(source[start : start+length])
	}
	return out.String(), uint64(out.Len()) == size
}
