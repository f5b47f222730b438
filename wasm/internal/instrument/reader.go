package instrument

import (
	"encoding/binary"
	"fmt"
)

// A refusal is the panic that ends the work on a module.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

// A reader takes values of the binary format from the front of its bytes.
type reader struct {
	data []byte
	at   int
}

func (r *reader) left() int { return len(r.data) - r.at }

func (r *reader) take(n uint32) []byte {
	if uint64(n) > uint64(r.left()) {
		refuse("it is truncated")
	}
	r.at += int(n)
	return r.data[r.at-int(n) : r.at]
}

func (r *reader) byte() byte { return r.take(1)[0] }

// sized returns bytes that follow their length.
func (r *reader) sized() []byte { return r.take(r.uint()) }

// number reads an integer of at most size bytes, without extending its sign.
func (r *reader) number(size int) (n uint64) {
	for i := range size {
		b := r.byte()
		if n |= uint64(b&0x7f) << (7 * i); b < 0x80 {
			return n
		}
	}
	refuse("an integer is too long")
	return 0
}

func (r *reader) uint() uint32 {
	n := r.number(5)
	if n>>32 != 0 {
		refuse("an integer is too large")
	}
	return uint32(n)
}

// below reads an index. One past the end must not pass, as it would name what the rewriting adds.
func (r *reader) below(end uint32, what string) uint32 {
	n := r.uint()
	if n >= end {
		refuse("there is no %s %d", what, n)
	}
	return n
}

// count reads the length of a vector. wazero allocates by such lengths before it reads on.
func (r *reader) count(most int, what string) uint32 {
	n := r.uint()
	if uint64(n) > uint64(r.left()) {
		refuse("it is truncated")
	} else if int(n) > most {
		refuse("it has more than %d %s", most, what)
	}
	return n
}

func (r *reader) valueType() {
	if t := r.byte(); !isValueType(t) {
		refuse("the type 0x%x is not in WebAssembly 2.0", t)
	}
}

func isValueType(t byte) bool { return t >= 0x7b && t <= typeI32 || t == 0x70 || t == 0x6f }

// limits returns the initial size of a memory or a table.
func (r *reader) limits() uint32 {
	flags, least := r.byte(), r.uint()
	if flags > 1 {
		refuse("shared and 64-bit memories are not supported")
	} else if flags == 1 {
		r.uint()
	}
	return least
}

func appendUint(b []byte, n uint32) []byte { return binary.AppendUvarint(b, uint64(n)) }

func appendSized[S string | []byte](b []byte, data S) []byte {
	return append(appendUint(b, uint32(len(data))), data...)
}

// appendInt appends a signed number, as a constant has it.
func appendInt(out []byte, n int32) []byte {
	for n < -0x40 || n >= 0x40 {
		out = append(out, byte(n)|0x80)
		n >>= 7
	}
	return append(out, byte(n)&0x7f)
}
