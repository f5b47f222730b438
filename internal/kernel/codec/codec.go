// Package codec writes and reads the numbers and strings of a saved shell.
package codec

import (
	"bufio"
	"encoding/binary"
	"errors"
)

// A Writer encodes values. The underlying writer keeps the first error for its Flush.
type Writer struct{ *bufio.Writer }

// Int writes signed varints.
func (w Writer) Int(values ...int64) {
	for _, n := range values {
		_, _ = w.Write(binary.AppendVarint(w.AvailableBuffer(), n))
	}
}

// Bool writes truth values as 0 or 1.
func (w Writer) Bool(values ...bool) {
	for _, value := range values {
		if value {
			w.Int(1)
		} else {
			w.Int(0)
		}
	}
}

// Len writes a count or a length.
func (w Writer) Len(n int) { w.Int(int64(n)) }

// Text writes strings, each after its length.
func (w Writer) Text(texts ...string) {
	for _, s := range texts {
		w.Len(len(s))
		_, _ = w.WriteString(s)
	}
}

// List writes strings after their count.
func (w Writer) List(texts []string) {
	w.Len(len(texts))
	w.Text(texts...)
}

// ErrMalformed is the error of data that no Writer made.
var ErrMalformed = errors.New("its content is malformed")

// A Reader decodes values. After an error it gives zeros.
type Reader struct {
	Data []byte
	Err  error
	// Charge is told of the memory that the values will take, which few bytes can make vast. It may be nil.
	Charge func(bytes int64) error
}

// itemCost is the least memory that an item of a list takes.
const itemCost = 48

// Hold charges the memory of a value that is about to be made.
func (r *Reader) Hold(bytes int64) {
	if r.Charge == nil {
		return
	}
	if err := r.Charge(bytes); err != nil {
		r.Fail(err)
	}
}

// Fail stops the reading, unless it has stopped already.
func (r *Reader) Fail(err error) {
	if r.Data = nil; r.Err == nil {
		r.Err = err
	}
}

// Int reads a signed varint.
func (r *Reader) Int() int64 {
	n, size := binary.Varint(r.Data)
	if size <= 0 {
		r.Fail(ErrMalformed)
		return 0
	}
	r.Data = r.Data[size:]
	return n
}

// Bool reads a truth value.
func (r *Reader) Bool() bool { return r.Int() != 0 }

// Flags writes truth values as the bits of one number, the first as the lowest.
func (w Writer) Flags(values ...bool) {
	bits := int64(0)
	for i, value := range values {
		if value {
			bits |= 1 << i
		}
	}
	w.Int(bits)
}

// Flags reads what Writer.Flags wrote.
func (r *Reader) Flags(values ...*bool) {
	bits := r.Int()
	for i, value := range values {
		*value = bits&(1<<i) != 0
	}
}

// Len reads a count or a length, which cannot be more than the bytes that are left.
func (r *Reader) Len() int {
	n := r.Int()
	if n < 0 || n > int64(len(r.Data)) {
		r.Fail(ErrMalformed)
		return 0
	}
	return int(n)
}

// Bytes reads a string without copying it.
func (r *Reader) Bytes() []byte {
	n := r.Len()
	data := r.Data[:n:n]
	r.Data = r.Data[n:]
	return data
}

// Text reads a string.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Each calls read as many times as the next count says.
func (r *Reader) Each(read func()) {
	for n := r.Len(); n > 0 && r.Err == nil; n-- {
		r.Hold(itemCost)
		read()
	}
}

// List reads what Writer.List wrote.
func (r *Reader) List() (texts []string) {
	r.Each(func() { texts = append(texts, r.Text()) })
	return texts
}
