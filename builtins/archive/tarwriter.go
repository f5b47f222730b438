package archive

import (
	"archive/tar"
	"fmt"
	"io"
	"time"
)

const tarBlock = 512

// A tarWriter writes members. It lays out GNU's format itself, as the library's bytes differ from GNU's in fields that are not used.
type tarWriter struct {
	countingWriter
	format tar.Format
}

func (w *tarWriter) pad(size int64) {
	for missing := (size - w.count%size) % size; missing > 0 && w.err == nil; missing -= tarBlock {
		_, _ = w.Write(make([]byte, min(missing, tarBlock))) // w keeps the error
	}
}

func (w *tarWriter) end(blocking int) {
	_, _ = w.Write(make([]byte, 2*tarBlock))
	w.pad(int64(blocking) * tarBlock)
}

// header returns an error if the format cannot hold it.
func (w *tarWriter) header(h *tar.Header) error {
	if h.Format = w.format; w.format != tar.FormatGNU {
		if w.format == tar.FormatUSTAR {
			h.ModTime = h.ModTime.Truncate(time.Second)
		}
		return tar.NewWriter(w).WriteHeader(h)
	}
	w.longName(tar.TypeGNULongLink, h.Linkname)
	w.longName(tar.TypeGNULongName, h.Name)
	w.gnuHeader(h)
	return nil
}

func (w *tarWriter) longName(kind byte, name string) {
	if len(name) > 100 {
		w.gnuHeader(&tar.Header{Typeflag: kind, Name: "././@LongLink", Mode: 0o644, Size: int64(len(name) + 1), ModTime: time.Unix(0, 0), Uname: "root", Gname: "root"})
		_, _ = io.WriteString(w, name+"\x00")
		w.pad(tarBlock)
	}
}

func (w *tarWriter) gnuHeader(h *tar.Header) {
	var b [tarBlock]byte
	number := func(field []byte, n int64) {
		if n >= 0 && n < 1<<(3*len(field)-3) {
			copy(field, fmt.Sprintf("%0*o", len(field)-1, n))
			return
		}
		for i := len(field) - 1; i >= 0; i, n = i-1, n>>8 {
			field[i] = byte(n)
		}
		field[0] |= 0x80
	}
	copy(b[:100], h.Name)
	number(b[100:108], h.Mode)
	number(b[108:116], int64(h.Uid))
	number(b[116:124], int64(h.Gid))
	number(b[124:136], h.Size)
	number(b[136:148], h.ModTime.Unix())
	copy(b[148:], "        ")
	b[156] = h.Typeflag
	copy(b[157:257], h.Linkname)
	copy(b[257:], "ustar  ")
	copy(b[265:296], h.Uname)
	copy(b[297:328], h.Gname)
	if h.Typeflag == tar.TypeChar || h.Typeflag == tar.TypeBlock {
		number(b[329:337], h.Devmajor)
		number(b[337:345], h.Devminor)
	}
	sum := 0
	for _, c := range b {
		sum += int(c)
	}
	copy(b[148:], fmt.Sprintf("%06o\x00", sum))
	_, _ = w.Write(b[:])
}
