package text

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const shufUsage = `shuf [OPTION]... [FILE]
Print lines in random order.

  -e, --echo                the operands are the lines
  -i, --input-range=LO-HI   the numbers from LO to HI are the lines
  -n, --head-count=COUNT    print no more than COUNT
  -o, --output=FILE         write to FILE
      --random-source=FILE  take the random bytes from FILE
  -r, --repeat              choose each line anew
  -z, --zero-terminated     lines end in NUL
`

func shuf(p *proc.Proc) error {
	o := p.Options(shufUsage)
	limit, delim := o.Int("n", math.MaxInt, 0, "line count"), o.Delimiter("z")
	lines, low, count := o.Args, 0, len(o.Args)
	choose, streamed := newChooser(p, o), false
	switch {
	case o.Has("e") && o.Has("i"):
		p.Usagef("cannot combine -e and -i options")
	case o.Has("i"):
		o.Need(0, 0)
		first, rest, hasFirst := cutNumber(o.Value("i", ""))
		last, after, hasLast := cutNumber(strings.TrimPrefix(rest, "-"))
		if low, count = first, last-first+1; !hasFirst || !hasLast || after != "" || count < 0 {
			p.Fatalf("invalid input range: %s", quote.Curly(o.Value("i", "")))
		}
	case !o.Has("e"):
		o.Need(0, 1)
		in := p.MustInput(o.Arg(0, "-"))
		streamed = in.File.Disk() == nil
		text, separator := in.Text(), string(delim)
		if err := in.Close(); err != nil {
			p.Fatalf("read error: %v", err)
		}
		p.Meter.Reserve(budget.Times(strings.Count(text, separator), 16))
		lines = strings.Split(text, separator)
		if count = len(lines); lines[count-1] == "" {
			count--
		}
	}
	repeat, ranged := o.Has("r"), o.Has("i")
	if streamed && !repeat && limit <= count && limit > 0 && o.Has("random-source") {
		lines, count = sample(lines[:count], limit, choose), limit
	}
	if !repeat {
		limit = min(limit, count)
	} else if count == 0 && limit > 0 {
		return errors.New("no lines to repeat")
	}
	var deck deck
	if !repeat {
		deck = newDeck(p, count, limit)
	}
	redirect(p, o.Value("o", "-"))
	for i := range limit {
		var pick int
		if p.Meter.Tick(); repeat {
			pick = choose(count)
		} else {
			pick = deck.draw(i, i+choose(count-i))
		}
		if ranged {
			p.Stdout.Int(int64(low+pick), 0)
		} else {
			p.Stdout.Print(lines[pick])
		}
		p.Stdout.Byte(delim)
	}
	return nil
}

// newChooser returns a function that gives a number below its argument. From a file it makes GNU's choices, which scripts repeat.
func newChooser(p *proc.Proc, o *proc.Options) func(choices int) int {
	if !o.Has("random-source") {
		return rand.New(newRandom(p, o)).IntN
	}
	in := p.MustInput(o.Value("random-source", ""))
	var number, most uint64 // what is left over from earlier choices is some number up to most
	return func(n int) int {
		for choices := uint64(n); ; {
			for most < choices-1 {
				c, err := in.ReadByte()
				if err != nil {
					p.Fatalf("%s: end of file", quote.Curly(in.Name))
				}
				number, most = number<<8|uint64(c), most<<8|0xff
			}
			excess, chosen := most-(choices-1), number%choices
			if number <= most-excess%choices {
				number, most = number/choices, excess/choices
				return int(chosen)
			}
			p.Meter.Tick()
			number, most = chosen, excess%choices-1
		}
	}
}

// sample keeps n lines as GNU does of a stream, where it also makes a choice for the line after the last.
func sample(lines []string, n int, choose func(int) int) []string {
	for i := n; i <= len(lines); i++ {
		if place := choose(i + 1); place < n && i < len(lines) {
			lines[place] = lines[i]
		}
	}
	return lines[:n]
}

// A deck is the numbers from 0, of which it stores only how far each place's has moved.
type deck struct {
	dense  []int
	sparse map[int]int // in place of dense, when few are drawn of many
}

func newDeck(p *proc.Proc, count, draws int) deck {
	if draws < count/8 {
		p.Meter.Reserve(budget.Times(draws, 48))
		return deck{sparse: map[int]int{}}
	}
	p.Meter.Reserve(budget.Times(count, 8))
	return deck{dense: make([]int, count)}
}

// draw returns the number at a place, and moves the top one there.
func (d deck) draw(top, place int) (drawn int) {
	if d.sparse != nil {
		drawn, d.sparse[place] = place+d.sparse[place], top+d.sparse[top]-place
	} else {
		drawn, d.dense[place] = place+d.dense[place], top+d.dense[top]-place
	}
	return drawn
}
