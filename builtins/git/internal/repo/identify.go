package repo

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"os"

	"github.com/vsh/vsh/internal/text/gitformat"
)

// A tracked file between these sizes is hashed without being held in memory, if its conversions allow.
// Any other that does not fit the memory is refused at once, and not after a long reading.
const (
	worthStreaming = 256 << 10
	maxStreamed    = 4 << 30
)

// identify returns the id that a file of the work tree would get.
func (r *Repo) identify(e Entry, size int64, isTracked bool) (id ID) {
	if isTracked && e.IsFile() && size >= worthStreaming && size <= maxStreamed {
		if id, ok := r.identifyLarge(e.Path, size); ok {
			return id
		}
	}
	r.Scope(func() { id = Hash("blob", r.Content(e)) })
	return id
}

// identifyLarge fails for a file whose text may be converted, and for one that it cannot read as it was.
func (r *Repo) identifyLarge(path string, size int64) (_ ID, ok bool) {
	if _, encoding := r.encodingOf(path); encoding != nil || r.Attribute(path, "ident") == "set" {
		return ID{}, false
	}
	if r.usesLFS(path) {
		digest := sha256.New()
		_, ok := r.feed(digest, path, size)
		return Hash("blob", lfsPointer(hex.EncodeToString(digest.Sum(nil)), size)), ok
	}
	digest := sha1.New()
	_, _ = io.WriteString(digest, gitformat.Header("blob", size))
	seen, ok := r.feed(digest, path, size)
	rule := r.lineEnds(path)
	keepsLineEnds := !rule.converts || !seen.carriageReturn || rule.onlyText && seen.nul
	return ID(digest.Sum(nil)), ok && keepsLineEnds
}

type seenBytes struct{ carriageReturn, nul bool }

// feed gives a file to a digest, and reports whether it had the size.
func (r *Repo) feed(digest hash.Hash, path string, size int64) (seen seenBytes, ok bool) {
	file, err := r.FS.Open(r.Full(path), os.O_RDONLY, 0)
	if err != nil {
		return seen, false
	}
	defer func() { _ = file.Close() }()
	if !file.Type().IsRegular() {
		return seen, false
	}
	in := r.NewInput(io.LimitReader(file, size+1), path)
	defer func() { _ = in.Close() }()
	for chunk := in.Chunk(); len(chunk) > 0; chunk = in.Chunk() {
		digest.Write(chunk)
		size -= int64(len(chunk))
		seen.carriageReturn = seen.carriageReturn || bytes.IndexByte(chunk, '\r') >= 0
		seen.nul = seen.nul || bytes.IndexByte(chunk, 0) >= 0
	}
	return seen, in.Err == nil && size == 0
}
