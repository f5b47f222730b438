package text

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// The constants of work on the eight bytes of a word at once.
const eachByte, highBits = 0x0101010101010101, 0x8080808080808080

// matches returns a word with the high bit set in each of the eight bytes from data[i] that is c.
func matches(data []byte, i int, c byte) (found uint64) {
	if len(data) < 8 {
		for k, b := range data[i:] {
			if b == c {
				found |= 0x80 << (8 * k)
			}
		}
		return found
	}
	at := min(i, len(data)-8)
	x := binary.LittleEndian.Uint64(data[at:]) ^ eachByte*uint64(c)
	return (^(((x &^ highBits) + ^uint64(highBits)) | x) & highBits) >> (8 * uint(i-at) & 63)
}

// lastIndexByte is several times as fast as that of package bytes.
func lastIndexByte(data []byte, c byte) int {
	for ; len(data) >= 8; data = data[:len(data)-8] {
		if found := matches(data, len(data)-8, c); found != 0 {
			return len(data) - 1 - bits.LeadingZeros64(found)/8
		}
	}
	return bytes.LastIndexByte(data, c)
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
