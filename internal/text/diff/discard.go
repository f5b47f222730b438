package diff

// Both tools call some lines changed without a search: those that the other text lacks, and
// very common ones among those. It is for speed, but it also decides which edits come out.

type verdict byte

const (
	kept verdict = iota
	unmatched
	common
)

func (c *comparison) judge(lines, other []int32, many int) []verdict {
	c.m.Scan(c.classes)
	counts := make([]int32, c.classes)
	for _, id := range other {
		counts[id]++
	}
	verdicts := make([]verdict, len(lines))
	for i, id := range lines {
		if counts[id] == 0 {
			verdicts[i] = unmatched
		} else if int(counts[id]) >= many {
			verdicts[i] = common
		}
	}
	return verdicts
}

func (c *comparison) git(a, b side) {
	start := commonPrefix(a.ids, b.ids)
	end := commonSuffix(a.ids[start:], b.ids[start:])
	x, y := a.slice(start, len(a.ids)-end), b.slice(start, len(b.ids)-end)
	c.myers(x, y, gitDiscards(c.judge(x.ids, b.ids, min(roughRoot(len(a.ids)), 1024))), gitDiscards(c.judge(y.ids, a.ids, min(roughRoot(len(b.ids)), 1024))))
}

func gitDiscards(verdicts []verdict) []verdict {
	const window = 100
	result := make([]verdict, len(verdicts))
	around := func(i, step int) (counts [3]int) {
		for j, n := i+step, 0; n < window && j >= 0 && j < len(verdicts) && verdicts[j] != kept; j, n = j+step, n+1 {
			counts[verdicts[j]]++
		}
		return counts
	}
	for i, v := range verdicts {
		if result[i] = v; v == common {
			before, after := around(i, -1), around(i, 1)
			if before[unmatched] == 0 || after[unmatched] == 0 || 3*(before[common]+after[common]+2) >= before[unmatched]+after[unmatched] {
				result[i] = kept
			}
		}
	}
	return result
}

func (c *comparison) gnu(a, b side) {
	discards := func(s, other side) []verdict {
		if c.Minimal {
			return make([]verdict, len(s.ids))
		}
		return gnuDiscards(c.judge(s.ids, other.ids, 5*roughRoot(len(s.ids)>>8)+1))
	}
	c.myers(a, b, discards(a, b), discards(b, a))
}

func gnuDiscards(verdicts []verdict) []verdict {
	for i := 0; i < len(verdicts); i++ {
		if verdicts[i] != unmatched {
			verdicts[i] = kept
			continue
		}
		end := i
		for j := i; j < len(verdicts) && verdicts[j] != kept; j++ {
			if verdicts[j] == unmatched {
				end = j
			}
		}
		thinRun(verdicts[i : end+1])
		i = end
	}
	return verdicts
}

// thinRun keeps those common lines of a run that are too many, too close together or near its ends.
func thinRun(run []verdict) {
	commons := 0
	for _, v := range run {
		if v == common {
			commons++
		}
	}
	tooMany := roughRoot(len(run)>>4) + 1
	if commons*4 > len(run) {
		tooMany = 1
	}
	for i := 0; i < len(run); i++ {
		start := i
		for run[i] == common {
			i++
		}
		if i-start >= tooMany {
			clear(run[start:i])
		}
	}
	for _, ends := range [][2]int{{0, 1}, {len(run) - 1, -1}} {
		for n, streak := 0, 0; n < len(run) && streak < 3; n++ {
			if v := &run[ends[0]+n*ends[1]]; *v != unmatched {
				*v, streak = kept, 0
			} else if streak++; n >= 8 {
				break
			}
		}
	}
}
