package bytes

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"strings"

	"github.com/vsh/vsh/proc"
)

const cksumUsage = `cksum [OPTION]... [FILE]...
Print or verify the files' checksums, by default with a CRC and the size.

  -a, --algorithm=NAME  bsd, sysv, crc, md5, sha1, sha224, sha256, sha384, sha512 or blake2b
      --untagged        print lines as md5sum does
` + lengthOption + digestOptions + "Unsupported: --debug\n"

const sumUsage = `sum [OPTION]... [FILE]...
Print a 16-bit checksum of each file, and its size in blocks.

  -r          use BSD's algorithm and blocks of 1024 bytes, which is the default
  -s, --sysv  use System V's, and blocks of 512 bytes
`

func cksum(p *proc.Proc) error {
	o := p.Options(cksumUsage)
	algorithm := o.Choice("a", "--algorithm", "crc", "bsd", "sysv", "crc", "md5", "sha1", "sha224", "sha256", "sha384", "sha512", "blake2b", "sm3")
	d := digest{tag: strings.ToUpper(algorithm)}
	switch {
	case algorithm == "sm3":
		p.Unsupported("--algorithm=sm3")
	case algorithm == "blake2b":
		d = blake(p, o)
	case o.Has("l"):
		p.Fatalf("--length is only supported with --algorithm=blake2b")
	case !o.Has("a") && o.Has("c"):
		d = digest{}
	case d.new() == nil && o.Has("c"):
		p.Fatalf("--check is not supported with --algorithm={bsd,sysv,crc}")
	case d.new() == nil:
		printOldSums(p, o.Args, algorithm, o.Delimiter("z"))
		return nil
	}
	return d.run(p, o, o.Last("tag", "untagged") != "untagged")
}

func sum(p *proc.Proc) error {
	o, algorithm := p.Options(sumUsage), "bsd"
	if o.Last("r", "s") == "s" {
		algorithm = "sysv"
	}
	printOldSums(p, o.Args, algorithm, '\n')
	return nil
}

func printOldSums(p *proc.Proc, names []string, algorithm string, delim byte) {
	p.EachInput(names, func(in *proc.Input) {
		total, size := uint32(0), int64(0)
		for chunk := in.Chunk(); len(chunk) > 0; chunk = in.Chunk() {
			total, size = updateOldSum(algorithm, total, chunk), size+int64(len(chunk))
		}
		switch {
		case in.Err != nil:
			return
		case algorithm == "bsd":
			p.Stdout.Printf("%05d %5d", total, (size+1023)/1024)
		case algorithm == "sysv":
			total = total&0xffff + total>>16
			p.Stdout.Printf("%d %d", total&0xffff+total>>16, (size+511)/512)
		default:
			length := bytes.TrimRight(binary.LittleEndian.AppendUint64(nil, uint64(size)), "\x00")
			p.Stdout.Printf("%d %d", ^bits.Reverse32(updateOldSum(algorithm, total, length)), size)
		}
		if len(names) > 0 {
			p.Stdout.Print(" ", in.Name)
		}
		p.Stdout.Byte(delim)
	})
}

// updateOldSum may change data.
func updateOldSum(algorithm string, total uint32, data []byte) uint32 {
	switch algorithm {
	case "bsd":
		for _, c := range data {
			total = uint32(bits.RotateLeft16(uint16(total), -1) + uint16(c))
		}
	case "sysv":
		for _, c := range data {
			total += uint32(c)
		}
	default: // POSIX's CRC is the usual one with its bits mirrored
		for i, c := range data {
			data[i] = bits.Reverse8(c)
		}
		total = ^crc32.Update(^total, crc32.IEEETable, data)
	}
	return total
}
