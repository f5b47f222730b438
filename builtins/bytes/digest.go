package bytes

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"golang.org/x/crypto/blake2b"
)

const digestOptions = `
  -b, --binary          mark names with *
  -t, --text            do not mark them
  -c, --check           read sums from the files, and verify them
      --tag             print lines of the form ALGORITHM (NAME) = SUM
  -z, --zero            end lines in NUL, and do not escape names
      --ignore-missing  with -c, pass over files that do not exist
      --quiet           with -c, do not print OK
      --status          with -c, print nothing
      --strict          with -c, fail on a malformed line
  -w, --warn            with -c, report each malformed line
`

const digestUsage = " [OPTION]... [FILE]...\nPrint or verify the files' checksums.\n" + digestOptions

// A digest is a hash algorithm, known by its tag.
type digest struct {
	tag    string
	size   int  // in bytes, for BLAKE2b; 0 is its largest
	bySize bool // the length of a sum that is checked tells which SHA it is of
}

func (d digest) new() hash.Hash {
	switch d.tag {
	case "MD5":
		return md5.New()
	case "SHA1":
		return sha1.New()
	case "SHA224":
		return sha256.New224()
	case "SHA256":
		return sha256.New()
	case "SHA384":
		return sha512.New384()
	case "SHA512":
		return sha512.New()
	case "BLAKE2b":
		if h, err := blake2b.New(cmp.Or(d.size, blake2b.Size), nil); err == nil {
			return h
		}
	}
	return nil
}

func (d digest) of(in *proc.Input) string {
	h := d.new()
	for chunk := in.Chunk(); len(chunk) > 0; chunk = in.Chunk() {
		h.Write(chunk)
	}
	return hex.EncodeToString(h.Sum(nil))
}

func md5sum(p *proc.Proc) error    { return digest{tag: "MD5"}.command(p, "md5sum") }
func sha1sum(p *proc.Proc) error   { return digest{tag: "SHA1"}.command(p, "sha1sum") }
func sha224sum(p *proc.Proc) error { return digest{tag: "SHA224"}.command(p, "sha224sum") }
func sha256sum(p *proc.Proc) error { return digest{tag: "SHA256"}.command(p, "sha256sum") }
func sha384sum(p *proc.Proc) error { return digest{tag: "SHA384"}.command(p, "sha384sum") }
func sha512sum(p *proc.Proc) error { return digest{tag: "SHA512"}.command(p, "sha512sum") }

func (d digest) command(p *proc.Proc, name string) error {
	o := p.Options(name + digestUsage)
	return d.run(p, o, o.Has("tag"))
}

func shasum(p *proc.Proc) error {
	o := p.Options("shasum" + digestUsage + "  -a, --algorithm=BITS  1, as by default, or 224, 256, 384 or 512\n")
	d := digest{tag: "SHA" + o.Value("a", "1")}
	if d.new() == nil {
		p.Usagef("Unrecognized algorithm")
	}
	d.bySize = !o.Has("a")
	return d.run(p, o, o.Has("tag"))
}

const lengthOption = "  -l, --length=BITS     the length of a BLAKE2b sum: a multiple of 8, up to 512\n"

func b2sum(p *proc.Proc) error {
	o := p.Options("b2sum" + digestUsage + lengthOption)
	return blake(p, o).run(p, o, o.Has("tag"))
}

func blake(p *proc.Proc, o *proc.Options) digest {
	length, fault := o.Int("l", 0, 0, "length"), ""
	if length%8 != 0 {
		fault = "length is not a multiple of 8"
	} else if length > 512 {
		fault = "maximum digest length for ‘BLAKE2b’ is 512 bits"
	}
	if fault != "" {
		p.Notef("invalid length: %s", quote.Curly(o.Value("l", "")))
		p.Fatalf("%s", fault)
	}
	return digest{tag: "BLAKE2b", size: length / 8 % 64}
}

// escapeName returns a name as a list of sums holds it, and the backslash that then starts its line.
func escapeName(name string) (mark, escaped string) {
	if !strings.ContainsAny(name, "\\\n\r") {
		return "", name
	}
	return `\`, strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(name)
}

func (d digest) run(p *proc.Proc, o *proc.Options, tagged bool) error {
	if tagged && o.Last("t", "b", "tag") == "t" {
		p.Usagef("--tag does not support --text mode")
	} else if o.Has("c") {
		return d.check(p, o)
	}
	if option := o.Last("ignore-missing", "status", "w", "quiet", "strict"); option != "" {
		p.Usagef("the --%s option is meaningful only when verifying checksums", strings.Replace(option, "w", "warn", 1))
	}
	tag, gap := d.tag, "  "
	if d.size != 0 {
		tag += "-" + strconv.Itoa(8*d.size)
	}
	if o.Last("b", "t") == "b" {
		gap = " *"
	}
	p.EachInput(o.Args, func(in *proc.Input) {
		sum, mark, name := d.of(in), "", in.Name
		if in.Err != nil {
			return
		}
		if !o.Has("z") {
			mark, name = escapeName(name)
		}
		if tagged {
			p.Stdout.Print(mark, tag, " (", name, ") = ", sum)
		} else {
			p.Stdout.Print(mark, sum, gap, name)
		}
		p.Stdout.Byte(o.Delimiter("z"))
	})
	return nil
}
