package archive

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// openZip reads the directory of an archive.
func openZip(p *proc.Proc, name string) (*zip.Reader, *vfs.Info, error) {
	file, err := p.Open(name)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.IsRegular() || file.Disk() == nil {
		return nil, nil, cmp.Or(err, zip.ErrFormat)
	}
	source := &zipSource{file.Disk(), p.Meter, true}
	r, err := zip.NewReader(source, info.Size())
	if source.keeps = false; err != nil && err != zip.ErrInsecurePath {
		return nil, nil, err
	}
	p.Meter.Reserve(256 << 10)
	in := bufio.NewReaderSize(nil, bufferSize)
	inflater := flate.NewReader(in)
	r.RegisterDecompressor(zip.Deflate, func(member io.Reader) io.ReadCloser {
		in.Reset(member)
		_ = inflater.(flate.Resetter).Reset(in, nil) // it cannot fail
		return inflater
	})
	return r, info, nil
}

// A zipSource charges for what the library reads. While that is the directory, it keeps several times as much.
type zipSource struct {
	file  *vfs.File
	meter *proc.Meter
	keeps bool
}

func (s *zipSource) ReadAt(b []byte, offset int64) (int, error) {
	if s.meter.Work(1 + len(b)/64); s.keeps {
		s.meter.Reserve(8 * len(b))
	}
	n, err := s.file.ReadAt(b, offset)
	// The library makes room for as many members as the zip64 end record claims, if the file is long enough; a sparse one is.
	if s.keeps && n == 56 && string(b[:4]) == "PK\x06\x06" {
		s.meter.Reserve(budget.Times(int(min(binary.LittleEndian.Uint64(b[32:]), math.MaxInt)), 8))
	}
	return n, err
}

// zipTime returns when a member last changed. Without a record of the instant, its clock time is taken as local.
func zipTime(h *zip.FileHeader, zone *time.Location) time.Time {
	if t := h.Modified; t.Location() == time.UTC {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
	}
	return h.Modified.In(zone)
}

// A patternList matches the names of members, and remembers which patterns have.
type patternList struct {
	meter    *proc.Meter
	texts    []string
	patterns []*glob.Pattern
	used     []bool
	names    map[string]bool
}

func newPatternList(m *proc.Meter, texts []string, flags glob.Flags) *patternList {
	l := &patternList{meter: m, texts: texts, used: make([]bool, len(texts))}
	for _, text := range texts {
		l.patterns = append(l.patterns, glob.Compile(m, text, flags))
	}
	return l
}

// add adds a name that stands for itself.
func (l *patternList) add(name string) {
	if l.names == nil {
		l.names = map[string]bool{}
	}
	l.names[name] = true
}

func (l *patternList) matches(name string) bool {
	if l.names[name] {
		return true
	}
	i := slices.IndexFunc(l.patterns, func(pattern *glob.Pattern) bool { return pattern.Match(l.meter, name) })
	if i >= 0 {
		l.used[i] = true
	}
	return i >= 0
}

// admits is matches for a list that, if empty, lets everything in.
func (l *patternList) admits(name string) bool { return len(l.texts) == 0 || l.matches(name) }

func (l *patternList) unused() (texts []string) {
	for i, text := range l.texts {
		if !l.used[i] {
			texts = append(texts, text)
		}
	}
	return texts
}

// splitLists sorts the operands by the option that they follow, of those that take a list. Others are under "".
func splitLists(o *proc.Options, names ...string) map[string][]string {
	lists, current, taken := map[string][]string{}, "", 0
	for _, option := range o.All {
		lists[current] = append(lists[current], o.Args[taken:option.Position]...)
		if current, taken = "", option.Position; slices.Contains(names, option.Name) {
			if lists[option.Name] = append(lists[option.Name], option.Value); !strings.HasPrefix(option.Value, "@") {
				current = option.Name
			}
		}
	}
	lists[current] = append(lists[current], o.Args[taken:]...)
	return lists
}

// saving returns by how many percent packing made a member smaller.
func saving(packed, plain uint64) float64 {
	if plain == 0 {
		return 0
	}
	return 100 * (float64(plain) - float64(packed)) / float64(plain)
}

func plural(n int) string {
	if n == 1 {
		return ""
	}
	return "s"
}
