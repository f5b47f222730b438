package archive

import (
	"hash/crc32"
	"io"
)

// A zipCipher is the weak cipher of the zip format (APPNOTE 6.1).
type zipCipher [3]uint32

// cipherHeader is the length of the random bytes that start a member. The last is one of its CRC or time.
const cipherHeader = 12

func newZipCipher(password string) *zipCipher {
	k := &zipCipher{0x12345678, 0x23456789, 0x34567890}
	for _, c := range []byte(password) {
		k.update(c)
	}
	return k
}

func (k *zipCipher) update(plain byte) {
	k[0] = crc32.IEEETable[byte(k[0])^plain] ^ k[0]>>8
	k[1] = (k[1]+k[0]&0xff)*134775813 + 1
	k[2] = crc32.IEEETable[byte(k[2])^byte(k[1]>>24)] ^ k[2]>>8
}

func (k *zipCipher) apply(data []byte, encrypt bool) {
	for i, c := range data {
		n := k[2] | 2
		if data[i] ^= byte(n * (n ^ 1) >> 8); !encrypt {
			c = data[i]
		}
		k.update(c)
	}
}

type decipherer struct {
	io.Reader
	*zipCipher
}

func (d decipherer) Read(b []byte) (int, error) {
	n, err := d.Reader.Read(b)
	d.apply(b[:n], false)
	return n, err
}
