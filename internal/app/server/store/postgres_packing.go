//go:build !wasm

package store

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

// All that is written goes through the database's one log. Each time that needs another file, every tenant's
// commits wait until it has been filled with zeros. So pieces are compressed first. These options cannot fail.

var packer = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(blobPiece))
	return encoder
})

var unpacker = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(2*blobPiece))
	return decoder
})

// compress returns what to store for a piece, which lies in room if it is compressed.
func compress(piece, room []byte) (stored []byte, isPacked bool) {
	packed := packer().EncodeAll(piece, room[:0])
	if len(packed) > len(piece)-len(piece)/8 {
		return piece, false
	}
	return packed, true
}
