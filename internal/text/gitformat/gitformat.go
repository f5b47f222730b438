// Package gitformat reads the files of a git directory: loose objects, packs, the index, packed
// refs and settings. It knows nothing of processes or work trees, so that the git command and the
// review of pending changes can share it.
//
// Data that git would call corrupt panics with an Error, which Try recovers. It is not go-git,
// because an object must be charged to the budget before it is inflated.
package gitformat

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"strconv"
	"unsafe"
)

// An Error is a fatal fault, in git's words.
type Error string

func (e Error) Error() string { return string(e) }

func fatalf(format string, args ...any) { panic(Error(fmt.Sprintf(format, args...))) }

// Try runs fn, and returns the Error that stopped it, or "".
func Try(fn func()) (fault Error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case Error:
			fault = r
		default:
			panic(r)
		}
	}()
	fn()
	return ""
}

// An ID names an object.
type ID [sha1.Size]byte

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// IsZero reports whether id names nothing.
func (id ID) IsZero() bool { return id == ID{} }

// ParseID reads forty hexadecimal digits.
func ParseID(text string) (id ID, ok bool) {
	if len(text) != 2*len(id) {
		return id, false
	}
	_, err := hex.Decode(id[:], bytesOf(text))
	return id, err == nil
}

// An Object is a "blob", "tree", "commit" or "tag".
type Object struct{ Kind, Data string }

// Header returns what precedes the data in a loose object, and in the hash that names it.
func (o Object) Header() string { return Header(o.Kind, int64(len(o.Data))) }

// Header is that of an object whose data is not at hand.
func Header(kind string, size int64) string { return kind + " " + strconv.FormatInt(size, 10) + "\x00" }

// Hash returns the id of an object.
func Hash(kind, data string) (id ID) {
	h := sha1.New()
	h.Write([]byte(Object{kind, data}.Header()))
	h.Write(bytesOf(data))
	h.Sum(id[:0])
	return id
}

// bytesOf and asString do not copy, so the bytes must never be changed.
func bytesOf(s string) []byte  { return unsafe.Slice(unsafe.StringData(s), len(s)) }
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
