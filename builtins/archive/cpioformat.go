package archive

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/vfs"
)

// A cpioFormat is a layout of headers: a magic number, and then numbers of fixed widths.
type cpioFormat struct {
	magic  string
	base   int    // 0 for words of two bytes, the higher word first
	fields string // a letter for each: inode, mode, user, links, time, size, length of name, or - for another
	widths []int
	align  int64
}

func cpioFormats() map[string]cpioFormat {
	return map[string]cpioFormat{
		"bin":  {"\xc7\x71", 0, "-imuul-tns", []int{2, 2, 2, 2, 2, 2, 2, 4, 2, 4}, 2},
		"odc":  {"070707", 8, "-imuul-tns", []int{6, 6, 6, 6, 6, 6, 6, 11, 6, 11}, 1},
		"newc": {"070701", 16, "imuults----n-", slices.Repeat([]int{8}, 13), 4},
	}
}

var errCpioCut = errors.New("premature end of archive")

func (f cpioFormat) header(m cpioMember) []byte {
	values := map[byte]int64{'i': m.ino, 'm': int64(m.mode), 'u': vfs.UID, 'l': m.links, 't': max(m.mtime.Unix(), 0), 's': m.size, 'n': int64(len(m.name) + 1)}
	head := []byte(f.magic)
	for i, width := range f.widths {
		n := values[f.fields[i]]
		if f.base != 0 {
			digits := strings.Repeat("0", width) + strings.ToUpper(strconv.FormatInt(n, f.base))
			head = append(head, digits[len(digits)-width:]...)
			continue
		}
		for shift := 8*width - 16; shift >= 0; shift -= 16 {
			head = binary.LittleEndian.AppendUint16(head, uint16(n>>shift))
		}
	}
	return head
}

// readCpioHeader reads up to a member's content, and also returns what that is padded to.
func readCpioHeader(in *countingReader) (m cpioMember, align int64, err error) {
	next := func(n int64) string {
		b := make([]byte, n)
		if _, readErr := io.ReadFull(in, b); readErr != nil {
			err = errCpioCut
		}
		return string(b)
	}
	magic := next(2)
	if magic == "07" {
		magic += next(4)
	}
	for _, f := range cpioFormats() {
		if f.magic != magic {
			continue
		}
		values := map[byte]int64{}
		for i, width := range f.widths {
			text := next(int64(width))
			n, parseErr := strconv.ParseUint(text, f.base, 36)
			if f.base == 0 {
				for n, parseErr = 0, nil; text != ""; text = text[2:] {
					n = n<<16 | uint64(text[1])<<8 | uint64(text[0])
				}
			}
			if values[f.fields[i]] = int64(n); parseErr != nil || values['n'] > 1<<16 {
				return m, 0, cmp.Or(err, errors.New("a member's header is damaged"))
			}
		}
		name, _, _ := strings.Cut(next(values['n']), "\x00")
		next((f.align - in.count%f.align) % f.align)
		return cpioMember{name, uint32(values['m']), time.Unix(values['t'], 0), values['s'], values['i'], values['l']}, f.align, err
	}
	return m, 0, cmp.Or(err, errors.New("this does not look like a cpio archive"))
}
