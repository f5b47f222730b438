package glob

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// Match reports whether the pattern matches all of s.
func (p *Pattern) Match(m *budget.Meter, s string) bool {
	if p.groups {
		return slices.Contains(p.ends(m, p.items, s, []int{0}), len(s))
	}
	m.Tick()
	items := p.items
	// What follows the last star is tied to the end, and fails fastest from there.
	for n := len(items); n > 0 && items[n-1].kind != anyString; n = len(items) {
		size := p.stepBack(&items[n-1], s)
		if size < 0 {
			return false
		}
		items, s = items[:n-1], s[:len(s)-size]
	}
	if len(items) == 0 {
		return s == ""
	}
	return p.shortest(m, items, s) >= 0
}

// shortest returns the length of the shortest prefix of s that items match, or -1.
// Only the last star is ever retried, which is enough without groups.
func (p *Pattern) shortest(m *budget.Meter, items []item, s string) int {
	at, star, retry := 0, -1, 0
	for i := 0; i < len(items); i++ {
		if items[i].kind == anyString {
			star, retry = i, at
			continue
		}
		if size := p.step(&items[i], s[at:]); size >= 0 {
			at += size
			continue
		}
		if star < 0 || retry == len(s) {
			return -1
		}
		_, size := p.first(s[retry:])
		retry += size
		if next := &items[star+1]; next.kind == literal {
			skip := p.skipTo(s[retry:], next.text)
			if skip < 0 {
				m.Scan(len(s) - retry)
				return -1
			}
			retry += skip
		}
		m.Scan(len(items[i].text))
		i, at = star, retry
	}
	return at
}

// skipTo returns an offset before which text does not start in s, or -1 if it starts nowhere.
func (p *Pattern) skipTo(s, text string) int {
	if p.flags&Fold == 0 {
		return strings.Index(s, text)
	}
	if text[0] >= utf8.RuneSelf {
		return 0
	}
	const caseBit = 'a' - 'A'
	for i := range len(s) {
		if s[i]|caseBit == text[0]|caseBit || s[i] >= utf8.RuneSelf { // the Kelvin sign is a K
			return i
		}
	}
	return -1
}

// step returns how much of s an item of fixed length takes, or -1.
func (p *Pattern) step(it *item, s string) int {
	if it.kind == literal {
		if strings.HasPrefix(s, it.text) {
			return len(it.text)
		}
		if p.flags&Fold == 0 {
			return -1
		}
		return p.foldedPrefix(s, it.text)
	}
	if s == "" {
		return -1
	}
	r, size := p.first(s)
	if it.kind == bracket && !it.class.matches(r, p.flags&Fold != 0) {
		return -1
	}
	return size
}

func (p *Pattern) stepBack(it *item, s string) int {
	size := len(it.text)
	if it.kind != literal && s != "" {
		size = p.lastSize(s)
	} else if p.flags&(Fold|Bytes) == Fold { // a letter's two cases may differ in length
		size = 0
		for n := utf8.RuneCountInString(it.text); n > 0 && size < len(s); n-- {
			size += p.lastSize(s[:len(s)-size])
		}
	}
	if size > len(s) || p.step(it, s[len(s)-size:]) != size {
		return -1
	}
	return size
}

func (p *Pattern) foldedPrefix(s, text string) (at int) {
	for text != "" {
		if at == len(s) {
			return -1
		}
		a, aSize := p.first(s[at:])
		b, bSize := p.first(text)
		if unicode.ToLower(a) != unicode.ToLower(b) {
			return -1
		}
		at, text = at+aSize, text[bSize:]
	}
	return at
}

// ends returns in order the offsets at which items can end if they begin at one of starts.
func (p *Pattern) ends(m *budget.Meter, items []item, s string, starts []int) []int {
	for i := 0; i < len(items) && len(starts) > 0; i++ {
		var next []int
		switch it := &items[i]; it.kind {
		case anyString:
			next = p.boundaries(m, s, starts[0])
		case literal, anyChar, bracket:
			for _, at := range starts {
				if size := p.step(it, s[at:]); size >= 0 {
					next = append(next, at+size)
				}
			}
		default:
			next = p.groupEnds(m, it, s, starts)
		}
		m.Work(1 + len(starts))
		starts = next
	}
	return starts
}

func (p *Pattern) groupEnds(m *budget.Meter, it *item, s string, starts []int) (all []int) {
	once := func(from []int) (to []int) {
		for _, choice := range it.choices {
			to = sortedSet(append(to, p.ends(m, choice, s, from)...))
		}
		return to
	}
	switch it.kind {
	case '!':
		for _, start := range starts {
			matched := once([]int{start})
			all = sortedSet(append(all, slices.DeleteFunc(p.boundaries(m, s, start), func(at int) bool {
				_, found := slices.BinarySearch(matched, at)
				return found
			})...))
		}
	case '@', '?':
		all = once(starts)
	default:
		seen := map[int]bool{}
		for fresh := starts; len(fresh) > 0; {
			fresh = slices.DeleteFunc(once(fresh), func(at int) bool { return seen[at] })
			for _, at := range fresh {
				seen[at] = true
			}
			all = append(all, fresh...)
			m.Fit(len(all) * 32)
		}
	}
	if it.kind == '?' || it.kind == '*' {
		all = append(all, starts...)
	}
	return sortedSet(all)
}

func sortedSet(offsets []int) []int {
	slices.Sort(offsets)
	return slices.Compact(offsets)
}

func (p *Pattern) boundaries(m *budget.Meter, s string, from int) []int {
	m.Fit(budget.Times(len(s)-from+1, 16))
	offsets := make([]int, 0, len(s)-from+1)
	for from < len(s) {
		offsets = append(offsets, from)
		_, size := p.first(s[from:])
		from += size
	}
	return append(offsets, len(s))
}

// Prefix returns the length of the shortest or longest prefix of s that matches, or -1.
func (p *Pattern) Prefix(m *budget.Meter, s string, longest bool) int {
	if p.groups {
		switch ends := p.ends(m, p.items, s, []int{0}); {
		case len(ends) == 0:
			return -1
		case longest:
			return ends[len(ends)-1]
		default:
			return ends[0]
		}
	}
	m.Tick()
	least := p.shortest(m, p.items, s)
	if least < 0 || !longest || p.fixed {
		return least
	}
	for len(s) > least && !p.Match(m, s) {
		s = s[:len(s)-p.lastSize(s)]
	}
	return len(s)
}

// Suffix returns where the shortest or longest suffix of s that matches begins, or -1.
func (p *Pattern) Suffix(m *budget.Meter, s string, longest bool) int {
	at, last := len(s), 0
	if longest && !p.fixed {
		at, last = last, at
	}
	for !p.Match(m, s[at:]) {
		switch {
		case at == last:
			return -1
		case at < last:
			_, size := p.first(s[at:])
			at += size
		default:
			at -= p.lastSize(s[:at])
		}
	}
	return at
}

// Find returns the bounds of the leftmost, longest match in s, or -1, -1.
func (p *Pattern) Find(m *budget.Meter, s string) (start, end int) {
	for {
		if len(p.items) > 0 && p.items[0].kind == literal && p.flags&Fold == 0 {
			skip := strings.Index(s[start:], p.items[0].text)
			if skip < 0 {
				return -1, -1
			}
			start += skip
		}
		if size := p.Prefix(m, s[start:], true); size >= 0 {
			return start, start + size
		}
		if start == len(s) {
			return -1, -1
		}
		_, size := p.first(s[start:])
		start += size
	}
}
