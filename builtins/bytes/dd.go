package bytes

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const ddUsage = `dd [OPERAND]...
Copy a file in blocks. A number may end in c (1), w (2), b (512), K, MB and so on, or be a product such as 2x3.

  if=FILE, of=FILE     read and write these, and not the standard streams
  bs=N, ibs=N, obs=N   the size of blocks, of those read, and of those written; 512 by default
  count=N              copy N blocks, or bytes if N ends in B
  skip=N, seek=N       start N blocks into the input, and into the output
  cbs=N                the size of records, for block and unblock
  conv=LIST            lcase, ucase, swab, sync, block, unblock, notrunc, nocreat, excl, sparse, noerror, fsync, fdatasync
  iflag=LIST           fullblock, count_bytes, skip_bytes; those that tune real devices are ignored
  oflag=LIST           append, seek_bytes; likewise
  status=LEVEL         none, noxfer or progress
`

// ddOperands are the numbers and names by their keys, and the words of lists as "key=word".
type ddOperands struct {
	numbers map[string]int64
	values  map[string]string
}

func (d ddOperands) has(word string) bool { return d.values[word] != "" }

// bytes returns the bytes that count, skip or seek stands for.
func (d ddOperands) bytes(key string, block int) int64 {
	if strings.HasSuffix(d.values[key], "B") || d.has("iflag="+key+"_bytes") || d.has("oflag="+key+"_bytes") {
		return d.numbers[key]
	}
	return min(d.numbers[key], math.MaxInt64/int64(block)) * int64(block)
}

func ddNumber(text string) (product int64, ok bool) {
	product = 1
	for factor := range strings.SplitSeq(strings.TrimLeft(text, " \t+"), "x") {
		unit := map[string]int64{"c": 1, "B": 1, "w": 2}[strings.TrimLeft(factor, "0123456789")]
		if unit != 0 {
			factor = factor[:len(factor)-1]
		}
		n, ok := units.Size(factor)
		if unit = max(unit, 1); !ok || n > 0 && product > math.MaxInt64/n/unit {
			return 0, false
		}
		product *= n * unit
	}
	return product, true
}

func parseDdOperands(p *proc.Proc, args []string) ddOperands {
	const flags = "append binary text direct dsync sync nonblock noatime nocache noctty count_bytes skip_bytes seek_bytes"
	lists := map[string][2]string{"iflag": {"input flag", flags + " fullblock"}, "oflag": {"output flag", flags}, "status": {"status level", "none noxfer progress"},
		"conv": {"conversion", "lcase ucase swab sync block unblock notrunc nocreat excl sparse noerror fsync fdatasync"}}
	d := ddOperands{map[string]int64{}, map[string]string{}}
	for _, arg := range args {
		key, value, found := strings.Cut(arg, "=")
		key = cmp.Or(map[string]string{"iseek": "skip", "oseek": "seek"}[key], key)
		switch d.values[key] = value; {
		case found && (key == "if" || key == "of"):
		case found && lists[key][0] != "":
			for word := range strings.SplitSeq(value, ",") {
				if slices.Contains([]string{"ascii", "ebcdic", "ibm", "directory", "nofollow", "nolinks"}, word) {
					p.Unsupported(key + "=" + word)
				} else if !slices.Contains(strings.Fields(lists[key][1]), word) {
					p.Usagef("invalid %s: %s", lists[key][0], quote.Curly(word))
				}
				d.values[key+"="+word] = word
			}
		case found && slices.Contains([]string{"bs", "ibs", "obs", "cbs", "count", "skip", "seek"}, key):
			n, ok := ddNumber(value)
			if d.numbers[key] = n; !ok || n == 0 && strings.HasSuffix(key, "bs") {
				p.Fatalf("invalid number: %s", quote.Curly(value))
			}
		default:
			p.Usagef("unrecognized operand %s", quote.Curly(arg))
		}
	}
	for _, pair := range [][2]string{{"block", "unblock"}, {"lcase", "ucase"}, {"excl", "nocreat"}} {
		if d.has("conv="+pair[0]) && d.has("conv="+pair[1]) {
			p.Fatalf("cannot combine %s and %s", pair[0], pair[1])
		}
	}
	return d
}

// records counts whole and partial blocks.
type records struct{ whole, partial int64 }

func (r *records) add(n, size int) {
	r.whole += int64(n / size)
	r.partial += int64(min(n%size, 1))
}

type copier struct {
	ddOperands
	p               *proc.Proc
	in, out         *proc.File
	inName, outName string
	inSize, outSize int
	read, written   records
	total           int64
	pending         []byte // converted, but not yet written
	converter
}

func dd(p *proc.Proc) error {
	c := copier{ddOperands: parseDdOperands(p, p.Options(ddUsage).Args), p: p, in: p.Stdin, out: p.Descriptor(1), inName: "standard input", outName: "standard output"}
	size := func(key string) int { return int(min(cmp.Or(c.numbers["bs"], c.numbers[key], 512), math.MaxInt)) }
	c.inSize, c.outSize = size("ibs"), size("obs")
	c.converter = newConverter(c.ddOperands)
	c.open()
	started := p.Now()
	err := c.copy()
	if err != nil {
		p.Warn(err)
	} else if (c.has("conv=fsync") || c.has("conv=fdatasync")) && c.out.Disk() == nil {
		p.Warnf("fsync failed for %s: %v", quote.Always(c.outName), syscall.EINVAL)
	}
	if !c.has("status=none") {
		c.report(p.Now().Sub(started))
	}
	return nil
}

func (c *copier) open() {
	var err error
	if name, given := c.values["if"]; given {
		if c.in, err = c.p.Open(name); err != nil {
			c.p.Fatalf("failed to open %s: %v", quote.Always(name), err)
		}
		c.inName = name
	}
	seek := c.bytes("seek", c.outSize)
	if name, given := c.values["of"]; given {
		flag := os.O_WRONLY
		for bit, set := range map[int]bool{os.O_CREATE: !c.has("conv=nocreat"), os.O_EXCL: c.has("conv=excl"),
			os.O_APPEND: c.has("oflag=append"), os.O_TRUNC: seek == 0 && !c.has("conv=notrunc")} {
			if set {
				flag |= bit
			}
		}
		if c.out, err = c.p.OpenFile(name, flag, 0o666); err != nil {
			c.p.Fatalf("failed to open %s: %v", quote.Always(name), err)
		}
		if c.outName = name; seek > 0 && !c.has("conv=notrunc") && c.out.Disk() != nil && c.out.Disk().Type().IsRegular() {
			if err := c.out.Disk().Truncate(seek); err != nil {
				c.p.Fatalf("failed to truncate to %d bytes in output file %s: %v", seek, quote.Always(name), err)
			}
		}
	}
	if _, err := c.out.Seek(seek, io.SeekCurrent); err != nil && seek > 0 {
		c.p.Fatalf("%s: cannot seek: %v", quote.Name(c.outName), err)
	}
	var reached bool
	skip := c.bytes("skip", c.inSize)
	if info, err := c.in.Stat(); err == nil && info.IsRegular() && c.in.Disk() != nil {
		at, _ := c.in.Seek(skip, io.SeekCurrent)
		reached = at <= info.Size() || info.Size() == 0
	} else {
		n, _ := io.CopyN(io.Discard, c.in, skip)
		reached = n == skip
	}
	if !reached && !c.has("status=none") {
		c.p.Notef("%s: cannot skip to specified offset", quote.Name(c.inName))
	}
}

func (c *copier) copy() error {
	left, limited := c.bytes("count", c.inSize), c.has("count")
	if limited && left == 0 {
		return nil
	}
	c.p.Meter.Reserve(c.inSize)
	block, padded, direct := make([]byte, c.inSize), c.has("conv=sync"), c.has("bs") && !c.converts()
	info, _ := c.in.Stat()
	whole := c.has("iflag=fullblock") || info != nil && info.Mode().Type() != fs.ModeNamedPipe
	for ; !limited || left > 0; left -= int64(c.inSize) {
		data := block
		if c.p.Meter.Tick(); limited {
			data = block[:min(left, int64(len(block)))]
		}
		least := 1
		if whole {
			least = len(data)
		}
		n, err := io.ReadAtLeast(c.in, data, least)
		if n == 0 && err == io.EOF {
			break
		} else if n == 0 {
			return fmt.Errorf("error reading %s: %s", quote.Always(c.inName), proc.Reason(err))
		}
		if c.read.add(n, c.inSize); padded {
			for ; n < len(block); n++ {
				block[n] = c.filler()
			}
		}
		if direct {
			err = c.write(block[:n])
		} else {
			c.pending = c.convert(c.p.Meter, c.pending, block[:n])
			whole := len(c.pending) - len(c.pending)%c.outSize
			if err = c.write(c.pending[:whole]); whole > 0 {
				c.pending = append(c.pending[:0], c.pending[whole:]...)
			}
		}
		if err != nil {
			return err
		}
	}
	return c.write(c.finish(c.p.Meter, c.pending))
}

func (c *copier) write(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	n, err := c.out.Write(data)
	c.written.add(n, c.outSize)
	if c.total += int64(n); err != nil {
		return fmt.Errorf("error writing %s: %s", quote.Always(c.outName), proc.Reason(err))
	}
	return nil
}

// roundSize writes a size with two or three digits, and a unit that ends in suffix.
func roundSize(n, base float64, prefixes, suffix string) string {
	power := 0
	for ; math.Round(n) >= base && power < len(prefixes); power++ {
		n /= base
	}
	unit := "B"
	if power > 0 {
		unit = prefixes[power-1:power] + suffix
	}
	if n < 9.95 && power > 0 {
		return fmt.Sprintf("%.1f %s", n, unit)
	}
	return fmt.Sprintf("%.0f %s", n, unit)
}

func (c *copier) report(elapsed time.Duration) {
	text := fmt.Sprintf("%d+%d records in\n%d+%d records out\n", c.read.whole, c.read.partial, c.written.whole, c.written.partial)
	plural := func(n int64) string { return "s"[:min(1, max(n-1, 1-n))] }
	if c.cut > 0 {
		text += fmt.Sprintf("%d truncated record%s\n", c.cut, plural(c.cut))
	}
	if total := float64(c.total); !c.has("status=noxfer") {
		text += fmt.Sprintf("%d byte%s", c.total, plural(c.total))
		if total >= 1024 {
			text += fmt.Sprintf(" (%s, %s)", roundSize(total, 1000, "kMGTPE", "B"), roundSize(total, 1024, "KMGTPE", "iB"))
		} else if total >= 1000 {
			text += fmt.Sprintf(" (%s)", roundSize(total, 1000, "kMGTPE", "B"))
		}
		seconds, rate := max(elapsed, time.Microsecond).Seconds(), "0.0 kB"
		if total > 0 {
			rate = roundSize(total/seconds, 1000, "kMGTPE", "B")
		}
		text += fmt.Sprintf(" copied, %.6g s, %s/s\n", seconds, rate)
	}
	_, _ = c.p.Stderr.WriteString(text)
}
