package text

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const splitUsage = `split [OPTION]... [FILE [PREFIX]]
Cut a file into pieces named PREFIXaa, PREFIXab and so on: by default of 1000 lines, with the prefix x.

  -l, --lines=NUMBER             put that many lines in each
  -NUM                           the same as -l NUM
  -b, --bytes=SIZE               put SIZE bytes in each
  -C, --line-bytes=SIZE          put as many whole lines in each as fit in SIZE
  -n, --number=[l/|r/][K/]N      make N pieces, or print the Kth; l/ keeps lines whole, and r/ deals them in turn
  -a, --suffix-length=N          suffixes have N characters
      --additional-suffix=TEXT   end names with TEXT
  -d                             count in decimal
      --numeric-suffixes[=FROM]  the same, starting at FROM
  -x                             count in hex
      --hex-suffixes[=FROM]      the same, starting at FROM
  -e, --elide-empty-files        with -n, make no empty files
      --filter=COMMAND           give each piece to COMMAND, with its name in $FILE
  -t, --separator=CHAR           lines end in CHAR
  -u, --unbuffered               ignored
      --verbose                  name each piece
`

// A suffixes counts in an alphabet. One that widens marks each wider suffix with the last letter, so names stay in order.
type suffixes struct {
	alphabet, marks string
	digits          []byte
	widens, started bool
}

func (s *suffixes) next() (suffix string, ok bool) {
	last := s.alphabet[len(s.alphabet)-1]
	for i := len(s.digits) - 1; s.started; i-- {
		if i < 0 {
			return "", false
		} else if s.digits[i] != last {
			s.digits[i] = s.alphabet[strings.IndexByte(s.alphabet, s.digits[i])+1]
			break
		}
		s.digits[i] = s.alphabet[0]
	}
	if s.started = true; s.widens && s.digits[0] == last {
		s.marks, s.digits = s.marks+string(last), bytes.Repeat([]byte{s.alphabet[0]}, len(s.digits)+1)
	}
	return s.marks + string(s.digits), true
}

func newSuffixes(p *proc.Proc, o *proc.Options, pieces int) *suffixes {
	s := &suffixes{alphabet: "abcdefghijklmnopqrstuvwxyz"}
	style, _ := o.Get("d", "numeric-suffixes", "x", "hex-suffixes")
	if style.Name == "d" || style.Name == "numeric-suffixes" {
		s.alphabet = "0123456789"
	} else if style.Name != "" {
		s.alphabet = "0123456789abcdef"
	}
	for _, option := range o.All { // a later -d keeps the start
		if option.HasValue && strings.HasSuffix(option.Name, "-suffixes") {
			style.Value = option.Value
		}
	}
	from, err := strconv.ParseUint(cmp.Or(style.Value, "0"), len(s.alphabet), 62)
	if err != nil {
		p.Usagef("%s: invalid start value for numerical suffix", quote.Curly(style.Value))
	}
	length, needed := o.Int("a", 0, 0, "suffix length"), 0
	if int(from) < pieces {
		pieces += int(from)
	}
	if pieces > 0 {
		needed = len(strconv.FormatInt(int64(pieces-1), len(s.alphabet)))
	}
	if s.widens = length == 0 && !style.HasValue && pieces == 0; length == 0 {
		length = max(needed, 2)
	} else if length < needed {
		p.Fatalf("the suffix length needs to be at least %d", needed)
	}
	start := strings.TrimLeft(style.Value, "0")
	if len(start) > length {
		p.Usagef("numerical suffix start value is too large for the suffix length")
	}
	p.Meter.Reserve(budget.Times(length, 4))
	s.digits = []byte(strings.Repeat(s.alphabet[:1], length-len(start)) + start)
	return s
}

type splitter struct {
	p        *proc.Proc
	o        *proc.Options
	in       *proc.Input
	info     *vfs.Info // of the input
	suffixes *suffixes
	delim    byte
}

func split(p *proc.Proc) error {
	o := p.Options(splitUsage)
	o.Need(0, 2)
	way, _ := o.Get("l", "NUM", "b", "C", "n")
	for _, other := range []string{"l", "NUM", "b", "C", "n"} {
		if other != way.Name && o.Has(other) || len(o.Values(other)) > 1 {
			p.Usagef("cannot split in more than one way")
		}
	}
	if suffix := o.Value("additional-suffix", ""); strings.Contains(suffix, "/") {
		p.Usagef("invalid suffix %s, contains directory separator", quote.Curly(suffix))
	}
	s := splitter{p: p, o: o, delim: byte(parseTab(p, o.Value("t", "\n")))}
	if way.Name == "n" {
		s.intoChunks(way.Value)
		return nil
	}
	part, unit := portion{bytes: way.Name == "b" || way.Name == "C", delim: s.delim}, "lines"
	if part.bytes {
		unit = "bytes"
	}
	var ok bool
	if part.count, ok = units.Size(o.Value(cmp.Or(way.Name, "l"), "1000")); !ok {
		p.Fatalf("invalid number of %s: %s", unit, quote.Curly(way.Value))
	} else if part.count == 0 {
		p.Fatalf("invalid number of %s: %s: Numerical result out of range", unit, quote.Curly(way.Value))
	}
	for s.open(0); !s.in.AtEnd(); {
		next := part
		if size := int(min(part.count, math.MaxInt32)); way.Name == "C" {
			if ahead := s.in.Peek(size); len(ahead) >= size {
				next.count = int64(cmp.Or(bytes.LastIndexByte(ahead[:size], s.delim)+1, size))
			}
		}
		s.piece(func(w *proc.Writer) { next.skip(s.in, w) })
	}
	finish(p, s.in)
	return nil
}

func (s *splitter) open(pieces int) {
	var err error
	s.suffixes = newSuffixes(s.p, s.o, pieces)
	if s.in, err = s.p.Input(s.o.Arg(0, "-")); err != nil {
		s.p.Fatalf("cannot open %s for reading: %v", quote.Always(s.o.Args[0]), err)
	}
	if s.info, err = s.in.File.Stat(); err != nil {
		s.p.Fatalf("%s: %v", quote.Name(s.in.Name), err)
	}
}

func (s *splitter) piece(write func(*proc.Writer)) {
	p := s.p
	suffix, ok := s.suffixes.next()
	if !ok {
		p.Fatalf("output file suffixes exhausted")
	}
	name := s.o.Arg(1, "x") + suffix + s.o.Value("additional-suffix", "")
	if s.o.Has("filter") {
		s.filter(name, write)
		return
	}
	if s.o.Has("verbose") {
		p.Stdout.Println("creating file ", quote.Always(name))
	}
	if existing, err := p.FS.Stat(name); err == nil && s.info.Same(existing) {
		p.Fatalf("%s would overwrite input; aborting", quote.Always(name))
	}
	writeFile(p, name, write)
}

func (s *splitter) filter(name string, write func(*proc.Writer)) {
	p, script := s.p, s.o.Value("filter", "")
	if s.o.Has("verbose") {
		p.Stdout.Println("executing with FILE=", quote.Name(name))
	}
	child := p.Child()
	child.Env = append(slices.DeleteFunc(slices.Clone(p.Env), func(v string) bool { return strings.HasPrefix(v, "FILE=") }), "FILE="+name)
	command, err := child.FindAt("/bin/sh", []string{"sh", "-c", script})
	if err != nil {
		p.Fatalf("%v", err)
	}
	r, pipe := p.Pipe()
	p.Give(child, 0, r)
	child.Start(func(child *proc.Proc) error {
		status := child.Child().Run(command)
		_, _ = io.Copy(io.Discard, child.Stdin) // the command need not read all of its piece
		return proc.Exit(status)
	})
	w := p.NewWriter(pipe)
	write(w)
	_, _ = w.Close(), pipe.Close()
	if status := p.Wait(child); status != 0 {
		p.FailStatus = status
		p.Fatalf("with FILE=%s, exit %d from command: %s", quote.Name(name), status, script)
	}
}

// intoChunks carries out -n.
func (s *splitter) intoChunks(spec string) {
	p, mode := s.p, ""
	if strings.HasPrefix(spec, "l/") || strings.HasPrefix(spec, "r/") {
		mode, spec = spec[:1], spec[2:]
	}
	which, total, single := strings.Cut(spec, "/")
	if !single {
		which, total = "1", spec
	}
	count, err := strconv.Atoi(total)
	if err != nil {
		p.Fatalf("invalid number of chunks: %s", quote.Curly(total))
	} else if count < 1 {
		p.Fatalf("invalid number of chunks: %s: Numerical result out of range", quote.Curly(total))
	}
	wanted, err := strconv.Atoi(which)
	if err != nil || wanted < 1 || wanted > count {
		p.Fatalf("invalid chunk number: %s: Numerical result out of range", quote.Curly(which))
	}
	s.open(count)
	if mode != "r" && s.info.Mode().Type() == fs.ModeNamedPipe {
		p.Fatalf("%s: cannot determine file size", quote.Name(s.in.Name))
	}
	data := s.in.All()
	finish(p, s.in)
	var lines [][]byte
	for rest := data; mode == "r" && len(rest) > 0; {
		end := cmp.Or(bytes.IndexByte(rest, s.delim)+1, len(rest))
		lines, rest = append(budget.Grow(p.Meter, lines, 1, 24), rest[:end]), rest[end:]
	}
	for i, start := 0, 0; i < count; i++ {
		end := min((i+1)*max(len(data)/count, 1), len(data))
		if p.Meter.Tick(); i == count-1 {
			end = len(data)
		} else if mode == "l" && end > start {
			end += cmp.Or(bytes.IndexByte(data[end-1:], s.delim)+1, len(data)-end+1) - 1
		}
		chunk := data[start:max(start, end)]
		empty, write := len(chunk) == 0, func(w *proc.Writer) { w.Put(chunk) }
		if start += len(chunk); mode == "r" {
			empty, write = i >= len(lines), func(w *proc.Writer) {
				for k := i; k < len(lines); k += min(count, len(lines)) {
					w.Put(lines[k])
				}
			}
		}
		if single && i+1 == wanted {
			write(p.Stdout)
			return
		} else if !single && !(empty && s.o.Has("e")) {
			s.piece(write)
		}
	}
}
