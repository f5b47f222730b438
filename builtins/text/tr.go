package text

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const trUsage = `tr [OPTION]... SET1 [SET2]
Replace the bytes of SET1 by those of SET2, or delete or squeeze them.
A set may hold escapes, ranges such as a-z, [:class:], [=c=] and, in SET2, [c*] or [c*COUNT].

  -c, -C, --complement   use the bytes that are not in SET1
  -d, --delete           delete the bytes of SET1
  -s, --squeeze-repeats  print one of each run of a byte of the last set
  -t, --truncate-set1    cut SET1 to the length of SET2
`

func trOperands(p *proc.Proc, o *proc.Options) []string {
	deleting, squeezing, n := o.Has("d"), o.Has("s"), len(o.Args)
	switch {
	case n == 1 && deleting && squeezing:
		p.Usagef("missing operand after %s\nTwo strings must be given when both deleting and squeezing repeats.", quote.Curly(o.Args[0]))
	case n == 1 && !deleting && !squeezing:
		p.Usagef("missing operand after %s\nTwo strings must be given when translating.", quote.Curly(o.Args[0]))
	case n == 2 && deleting && !squeezing:
		p.Usagef("extra operand %s\nOnly one string may be given when deleting without squeezing repeats.", quote.Curly(o.Args[1]))
	case deleting && !squeezing:
		return o.Need(1, 1)
	}
	return o.Need(1, 2)
}

func tr(p *proc.Proc) error {
	o := p.LeadingOptions(trUsage)
	args := trOperands(p, o)
	from := parseSet(p, args[0])
	classes, fills := from.has(trPart.isClass), from.has(trPart.isFill)
	if o.Has("c") && !fills {
		from = from.complement()
	}
	last := from
	if len(args) == 2 {
		last = parseSet(p, args[1])
	}
	if fills {
		p.Fatalf("the [c*] repeat construct may not appear in string1")
	}
	var table [256]byte
	var deleted, squeezed [256]bool
	for c := range table {
		table[c] = byte(c)
	}
	if o.Has("d") {
		if deleted = from.members(); last.has(trPart.isFill) {
			p.Fatalf("the [c*] construct may appear in string2 only when translating")
		}
	} else if len(args) == 2 {
		fitSets(p, from, last, o.Has("c"), classes, o.Has("t"))
		at, limit := 0, math.MaxInt
		if o.Has("t") {
			limit = last.size()
		}
		for _, part := range from {
			p.Meter.Work(len(last))
			for i := 0; i < len(part.bytes) && at < limit; i++ {
				at += min(part.repeat, limit-at)
				table[part.bytes[i]] = last.at(at - 1)
			}
		}
	}
	if o.Has("s") {
		squeezed = last.members()
	}
	in, previous, deleting, squeezing := p.MustInput("-"), -1, o.Has("d"), o.Has("s")
	for chunk := in.Chunk(); len(chunk) > 0; chunk = in.Chunk() {
		if deleting {
			chunk = deleteBytes(chunk, &deleted)
		} else if len(args) == 2 {
			translate(chunk, &table)
		}
		if squeezing {
			chunk, previous = squeeze(chunk, &squeezed, previous)
		}
		p.Stdout.Put(chunk)
	}
	if err := in.Close(); err != nil {
		p.Fatalf("read error: %v", err)
	}
	return nil
}

// one lets the loops below count without a branch, which they could not predict.
func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

func deleteBytes(b []byte, deleted *[256]bool) []byte {
	n := 0
	for _, c := range b {
		b[n] = c
		n += 1 - one(deleted[c])
	}
	return b[:n]
}

func squeeze(b []byte, squeezed *[256]bool, previous int) (_ []byte, last int) {
	n := 0
	for _, c := range b {
		b[n] = c
		n, previous = n+1-one(squeezed[c])&one(int(c) == previous), int(c)
	}
	return b[:n], previous
}

func translate(b []byte, table *[256]byte) {
	for ; len(b) >= 8; b = b[8:] {
		binary.LittleEndian.PutUint64(b, uint64(table[b[0]])|uint64(table[b[1]])<<8|uint64(table[b[2]])<<16|uint64(table[b[3]])<<24|
			uint64(table[b[4]])<<32|uint64(table[b[5]])<<40|uint64(table[b[6]])<<48|uint64(table[b[7]])<<56)
	}
	for i, c := range b {
		b[i] = table[c]
	}
}

// fitSets gives [c*] its length, and checks that one set can be translated to the other.
func fitSets(p *proc.Proc, from, to trSet, complemented, classes, truncate bool) {
	if i := slices.IndexFunc(to, trPart.isFill); i >= 0 {
		if to[i+1:].has(trPart.isFill) {
			p.Fatalf("only one [c*] repeat construct may appear in string2")
		}
		to[i].repeat = max(from.size()-to.size(), 0)
	}
	caseStarts, at := map[int]bool{}, 0
	for i, part := range from {
		caseStarts[at] = part.isCase()
		at += from[i : i+1].size()
	}
	short, end := to.size() < at, at
	at = 0
	for i, part := range to {
		switch {
		case part.class == "=":
			p.Fatalf("[=c=] expressions may not appear in string2 when translating")
		case part.isClass() && !part.isCase():
			p.Fatalf("when translating, the only character classes that may appear in\nstring2 are 'upper' and 'lower'")
		case part.isCase() && !complemented && at <= end && !caseStarts[at]:
			p.Fatalf("misaligned [:upper:] and/or [:lower:] construct")
		}
		at += to[i : i+1].size()
	}
	switch {
	case short && !truncate && at == 0:
		p.Fatalf("when not truncating set1, string2 must be non-empty")
	case short && !truncate && to[len(to)-1].isClass():
		p.Fatalf("when translating with string1 longer than string2,\nthe latter string must not end with a character class")
	case complemented && classes && (at > end || short && truncate || to.has(func(part trPart) bool { return part.repeat > 0 && part.bytes != string([]byte{to.at(0)}) })):
		p.Fatalf("when translating with complemented character classes,\nstring2 must map all characters in the domain to one")
	}
}
