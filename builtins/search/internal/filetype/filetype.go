// Package filetype tells what kind of data a file holds, in the words of the file command.
package filetype

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"time"
)

// A Type describes data.
type Type struct{ Description, MIME, Encoding string }

// HeadSize is how much of a file Of needs to see.
const HeadSize = 1 << 20

// Of judges a file by its first bytes, and the last four if they are known.
func Of(head, tail []byte) Type {
	t := Type{"data", "application/octet-stream", "binary"}
	switch len(head) {
	case 0:
		return Type{"empty", "inode/x-empty", "binary"}
	case 1:
		t.Description = "very short file (no magic)"
		return t
	}
	if text, ok := ofText(head); ok {
		t = text
	}
	if description, mime := ofBinary(head, tail); description != "" {
		t.Description, t.MIME = description, mime
	}
	return t
}

// A header reads as zeros past its end.
type header []byte

func (h header) has(offset int, magic string) bool {
	return len(h) >= offset && bytes.HasPrefix(h[offset:], []byte(magic))
}

func (h header) field(offset, size int) []byte {
	field := make([]byte, size)
	copy(field, h[min(offset, len(h)):])
	return field
}

func (h header) byteAt(offset int) int      { return int(h.field(offset, 1)[0]) }
func (h header) little16(offset int) int    { return int(binary.LittleEndian.Uint16(h.field(offset, 2))) }
func (h header) big16(offset int) int       { return int(binary.BigEndian.Uint16(h.field(offset, 2))) }
func (h header) little32(offset int) uint32 { return binary.LittleEndian.Uint32(h.field(offset, 4)) }
func (h header) big32(offset int) uint32    { return binary.BigEndian.Uint32(h.field(offset, 4)) }

var signatures = [...]struct {
	offset                   int
	magic, description, mime string
}{
	{257, "ustar  \x00", "POSIX tar archive (GNU)", "application/x-tar"},
	{257, "ustar\x00", "POSIX tar archive", "application/x-tar"},
	{0, "PK\x05\x06", "Zip archive data (empty)", "application/zip"},
	{0, "\x28\xb5\x2f\xfd", "Zstandard compressed data (v0.8+), Dictionary ID: None", "application/zstd"},
	{0, "7z\xbc\xaf\x27\x1c", "7-zip archive data", "application/x-7z-compressed"},
	{0, "Rar!\x1a\x07", "RAR archive data", "application/x-rar"},
	{0, "!<arch>\n", "current ar archive", "application/x-archive"},
	{0, "\x00asm\x01\x00\x00\x00", "WebAssembly (wasm) binary module version 0x1 (MVP)", "application/wasm"},
	{0, "SQLite format 3\x00", "SQLite 3.x database", "application/vnd.sqlite3"},
	{0, "\xff\xd8\xff", "JPEG image data", "image/jpeg"},
	{0, "II*\x00", "TIFF image data, little-endian", "image/tiff"},
	{0, "MM\x00*", "TIFF image data, big-endian", "image/tiff"},
	{8, "WEBPVP8", "RIFF (little-endian) data, Web/P image", "image/webp"},
	{8, "WAVEfmt ", "RIFF (little-endian) data, WAVE audio", "audio/x-wav"},
	{4, "ftyp", "ISO Media", "video/mp4"},
	{0, "OggS\x00", "Ogg data", "application/ogg"},
	{0, "wOFF", "Web Open Font Format", "font/woff"},
	{0, "wOF2", "Web Open Font Format (Version 2)", "font/woff2"},
	{0, "MZ\x90\x00", "MS-DOS executable", "application/x-dosexec"},
	{0, "\xcf\xfa\xed\xfe", "Mach-O 64-bit", "application/x-mach-binary"},
	{0, "\x93NUMPY", "NumPy array", "application/octet-stream"},
}

func ofBinary(h, tail header) (description, mime string) {
	for _, s := range signatures {
		if h.has(s.offset, s.magic) {
			return s.description, s.mime
		}
	}
	switch {
	case h.has(0, "\x1f\x8b") && len(h) > 3:
		return ofGzip(h, tail), "application/gzip"
	case h.has(0, "BZh") && h.byteAt(3) > '0' && h.byteAt(3) <= '9':
		return fmt.Sprintf("bzip2 compressed data, block size = %c00k", h[3]), "application/x-bzip2"
	case h.has(0, "\xfd7zXZ\x00"):
		return "XZ compressed data, checksum " + map[int]string{0: "NONE", 1: "CRC32", 4: "CRC64", 10: "SHA-256"}[h.byteAt(7)], "application/x-xz"
	case h.has(0, "PK\x03\x04") && len(h) > 30:
		return fmt.Sprintf("Zip archive data, at least v%d.%d to extract%s", h.byteAt(4)/10, h.byteAt(4)%10,
			map[int]string{0: ", compression method=store", 8: ", compression method=deflate"}[h.little16(8)]), "application/zip"
	case h.has(0, "%PDF-") && len(h) > 7:
		return fmt.Sprintf("PDF document, version %c.%c", h[5], h[7]), "application/pdf"
	case h.has(0, "GIF87a"), h.has(0, "GIF89a"):
		if len(h) < 10 {
			return fmt.Sprintf("GIF image data, version %s,", h[3:6]), "image/gif"
		}
		return fmt.Sprintf("GIF image data, version %s, %d x %d", h[3:6], h.little16(6), h.little16(8)), "image/gif"
	case h.has(0, "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"):
		colors := map[int]string{0: " grayscale", 2: "/color RGB", 3: " colormap", 4: " gray+alpha", 6: "/color RGBA"}
		return fmt.Sprintf("PNG image data, %d x %d, %d-bit%s, %sinterlaced", h.big32(16), h.big32(20), h.byteAt(24),
			colors[h.byteAt(25)], map[int]string{0: "non-"}[h.byteAt(28)]), "image/png"
	case h.has(0, "\x7fELF"):
		return ofELF(h)
	}
	return "", ""
}

func ofGzip(h, tail header) string {
	const hasExtra, hasName = 4, 8
	text := "gzip compressed data"
	if flags := h.byteAt(3); flags&(hasExtra|hasName) == hasName {
		name, _, _ := strings.Cut(string(h.field(10, 256)), "\x00")
		text += fmt.Sprintf(", was %q", name)
	}
	if seconds := h.little32(4); seconds > 0 {
		text += ", last modified: " + time.Unix(int64(seconds), 0).UTC().Format(time.ANSIC)
	}
	text += map[int]string{2: ", max compression", 4: ", max speed"}[h.byteAt(8)] + map[int]string{3: ", from Unix"}[h.byteAt(9)]
	if tail == nil {
		return text
	}
	return fmt.Sprintf("%s, original size modulo 2^32 %d", text, tail.little32(0))
}

func ofELF(h header) (description, mime string) {
	order, read := "LSB", h.little16
	if h.byteAt(5) == 2 {
		order, read = "MSB", h.big16
	}
	kind, mime := "executable", "application/x-executable"
	switch {
	case read(16) == 1:
		kind, mime = "relocatable", "application/x-object"
	case read(16) == 3 && bytes.Contains(h.field(0, 4096), []byte("/ld-")):
		kind, mime = "pie executable", "application/x-pie-executable"
	case read(16) == 3:
		kind, mime = "shared object", "application/x-sharedlib"
	case read(16) == 4:
		kind, mime = "core file", "application/x-coredump"
	}
	machines := map[int]string{3: ", Intel 80386", 40: ", ARM", 62: ", x86-64", 183: ", ARM aarch64", 243: ", UCB RISC-V"}
	return fmt.Sprintf("ELF %d-bit %s %s%s", 32*h.byteAt(4), order, kind, machines[read(18)]), mime
}
