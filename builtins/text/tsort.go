package text

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const tsortUsage = `tsort [FILE]
Read pairs of words, and print the words so that the first of each pair comes before the second.
`

type vertex struct {
	name       string
	before     int       // edges that lead here
	successors []*vertex // visited from last to first, as GNU does
	printed    bool
	path       *vertex // while looking for a loop, the vertex that this one leads to
}

func tsort(p *proc.Proc) error {
	o := p.Options(tsortUsage)
	o.Need(0, 1)
	in := p.MustInput(o.Arg(0, "-"))
	text := in.Text()
	finish(p, in)
	byName := map[string]*vertex{}
	var all, queue []*vertex
	var first *vertex
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }) {
		v := byName[name]
		if p.Meter.Tick(); v == nil {
			p.Meter.Reserve(160)
			v = &vertex{name: name}
			byName[name], all = v, append(all, v)
		}
		if first == nil {
			first = v
			continue
		} else if first != v {
			first.successors = append(budget.Grow(p.Meter, first.successors, 1, 8), v)
			v.before++
		}
		first = nil
	}
	if first != nil {
		p.Fatalf("%s: input contains an odd number of tokens", quote.Name(in.Name))
	}
	slices.SortFunc(all, func(a, b *vertex) int { return strings.Compare(a.name, b.name) })
	for len(all) > 0 {
		p.Meter.Work(len(all))
		for _, v := range all {
			if v.before == 0 {
				queue = append(queue, v)
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			p.Stdout.Println(queue[0].name)
			queue[0].printed = true
			for _, next := range slices.Backward(queue[0].successors) {
				if next.before--; next.before == 0 {
					queue = append(queue, next)
				}
			}
		}
		if all = slices.DeleteFunc(all, func(v *vertex) bool { return v.printed }); len(all) > 0 {
			p.Warnf("%s: input contains a loop:", quote.Name(in.Name))
			breakLoop(p, all)
		}
	}
	return nil
}

// breakLoop walks edges backwards until it meets itself, reports that loop, and removes an edge of it.
func breakLoop(p *proc.Proc, all []*vertex) {
	var head *vertex
	for i := 0; ; i = (i + 1) % len(all) {
		v := all[i]
		p.Meter.Work(1 + len(v.successors))
		switch edge := slices.Index(v.successors, head); {
		case v.before == 0:
		case head == nil || edge >= 0 && v.path == nil:
			v.path, head = head, v
		case edge >= 0:
			for member := head; member != v; member = member.path {
				p.Notef("%s", member.name)
			}
			p.Notef("%s", v.name)
			v.successors = slices.Delete(v.successors, edge, edge+1)
			for head.before--; head != nil; {
				head.path, head = nil, head.path
			}
			return
		}
	}
}
