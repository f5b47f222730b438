package file

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/fileinfo"
	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const duUsage = `du [OPTION]... [FILE]...
Print the space that each folder takes, with all that is in it.

  -a, --all                 list files too
  -s, --summarize           list only the operands
  -d, --max-depth=N         list only N levels below them
  -c, --total               end with a total
  -S, --separate-dirs       leave out what is in the folders within
  -t, --threshold=SIZE      list only what is this large, or if negative this small
      --apparent-size       count the files' lengths
  -b, --bytes               the same, in bytes
      --inodes              count files
  -h, --human-readable      show sizes such as 1.5K
      --si                  the same, in powers of 1000
  -B, --block-size=SIZE     show sizes in this unit
  -k                        in units of 1K, as by default
  -m                        in units of 1M
  -l, --count-links         count a file under each of its names
  -L, --dereference         follow all symlinks
  -H, -D, --dereference-args  follow those that are operands
  -P, --no-dereference      follow none
  -x, --one-file-system     stay out of other mounts
      --exclude=PATTERN     leave out what matches
  -X, --exclude-from=FILE   leave out what matches a line of FILE
      --files0-from=FILE    take the operands from FILE, each ending in NUL
      --time[=WORD]         show the latest time of modification, or atime or ctime
      --time-style=STYLE    full-iso, long-iso, iso or +FORMAT
  -0, --null                end each line with NUL
`

type sizer struct {
	p                                *proc.Proc
	o                                *proc.Options
	unit                             blockSize
	depth                            int
	threshold                        int64
	timeWord, timeFormat             string
	exclude                          []*glob.Pattern
	seen                             map[[2]uint64]bool // nil if files count under each name
	mayRepeat, apparent, inodes, all bool
}

// A usage is what a tree takes, and its latest time.
type usage struct {
	size   int64
	latest time.Time
}

func (u *usage) add(other usage) {
	if u.size += other.size; other.latest.After(u.latest) {
		u.latest = other.latest
	}
}

func du(p *proc.Proc) error {
	o := p.Options(duUsage)
	s := newSizer(p, o)
	names := o.Args
	if o.Has("files0-from") {
		o.Need(0, 0)
		names = readList(p, o.Value("files0-from", ""), 0)
	} else if len(names) == 0 {
		names = []string{"."}
	}
	s.mayRepeat = len(names) > 1 || followOption(o) == proc.FollowAll
	var total usage
	for _, name := range names {
		if trimmed := strings.TrimRight(name, "/"); len(name) > len(trimmed)+1 {
			name = trimmed + "/"
		}
		n, _ := p.Root(name, followOption(o)) // measure meets the error again
		total.add(s.measure(n))
	}
	if o.Has("c") {
		s.print(total, "total")
	}
	return nil
}

func readList(p *proc.Proc, name string, delim byte) (list []string) {
	p.EachInputAs("cannot open %s for reading", "", []string{name}, func(in *proc.Input) {
		for line := range in.Lines(delim) {
			p.Meter.Reserve(len(line) + 32)
			list = append(list, string(line))
		}
	})
	return list
}

func newSizer(p *proc.Proc, o *proc.Options) *sizer {
	s := &sizer{p: p, o: o, apparent: o.Has("b", "apparent-size"), inodes: o.Has("inodes"), all: o.Has("a")}
	if s.unit, _ = parseBlockSize(p, o, "si", "B", "k", "m", "b"); s.inodes {
		s.unit.bytes, s.unit.suffix = 1, ""
	}
	var err error
	switch s.depth, err = strconv.Atoi(o.Value("d", "1000000")); {
	case err != nil || s.depth < 0:
		p.Usagef("invalid maximum depth %s", quote.Curly(o.Value("d", "")))
	case o.Has("s") && s.all:
		p.Usagef("cannot both summarize and show all entries")
	case o.Has("s") && o.Has("d") && s.depth != 0:
		p.Usagef("warning: summarizing conflicts with --max-depth=%d", s.depth)
	case o.Has("s"):
		s.depth = 0
	}
	text, negative := strings.CutPrefix(o.Value("t", "0"), "-")
	threshold, ok := units.Size(text)
	if s.threshold = threshold; !ok {
		p.Fatalf("invalid -t argument '%s'", o.Value("t", ""))
	} else if negative {
		s.threshold = -threshold
	}
	if o.Has("time") {
		s.timeWord = o.Choice("time", "--time", "", "atime access use", "ctime status")
		s.timeFormat = timeFormat(p, o.Value("time-style", cmp.Or(p.Getenv("TIME_STYLE"), "long-iso")))
	}
	patterns := o.Values("exclude")
	for _, name := range o.Values("X") {
		for _, line := range readList(p, name, '\n') {
			patterns = append(patterns, strings.TrimRight(line, " \t\r"))
		}
	}
	for _, pattern := range patterns {
		s.exclude = append(s.exclude, glob.Compile(p.Meter, pattern, 0), glob.Compile(p.Meter, "*/"+pattern, 0))
	}
	if !o.Has("l") {
		s.seen = map[[2]uint64]bool{}
	}
	return s
}

func (s *sizer) measure(n *proc.Node) (total usage) {
	p := s.p
	if slices.ContainsFunc(s.exclude, func(pattern *glob.Pattern) bool { return pattern.Match(p.Meter, n.Path) }) {
		return total
	}
	info, err := n.Info()
	if err != nil {
		p.Warnf("cannot access %s: %v", q(n.Path), err)
		return total
	}
	if follow := followOption(s.o); info.IsSymlink() && (follow == proc.FollowAll || follow == proc.FollowRoot && n.Depth == 0) {
		p.Warnf("cannot access %s", q(n.Path))
		return total
	}
	if id := [2]uint64{info.Dev, info.Ino}; s.seen[id] || n.IsDir() && s.o.Has("x") && n.CrossesMount() {
		return total
	} else if s.seen != nil && (s.mayRepeat || info.Links > 1 && !n.IsDir()) {
		p.Meter.Reserve(48)
		s.seen[id] = true
	}
	if total = (usage{info.Blocks * 512, fileinfo.Time(info, s.timeWord)}); s.inodes {
		total.size = 1
	} else if s.apparent {
		total.size = info.Size()
	}
	shown := total
	if n.IsDir() {
		separate := s.o.Has("S")
		err := n.Children(func(child *proc.Node) {
			below := s.measure(child)
			if total.add(below); !separate || !child.IsDir() {
				shown.add(below)
			}
		})
		if err != nil && err != proc.ErrLoop {
			p.Warnf("cannot read directory %s: %v", q(n.Path), err)
		}
	}
	large := shown.size >= s.threshold && (s.threshold >= 0 || shown.size <= -s.threshold)
	if large && (n.Depth == 0 || n.Depth <= s.depth && (s.all || n.IsDir())) {
		s.print(shown, n.Path)
	}
	return total
}

func (s *sizer) print(u usage, name string) {
	p := s.p
	if p.Stdout.Print(s.unit.format(u.size), "\t"); s.timeFormat != "" {
		p.Stdout.Print(datetime.Format(p.Meter, s.timeFormat, u.latest.In(datetime.Zone(p.Getenv("TZ")))), "\t")
	}
	p.Stdout.Print(name)
	p.Stdout.Byte(s.o.Delimiter("0"))
}
