package git

import (
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

// A dirstat is how much of some changes falls to each folder.
type dirstat struct {
	*differ
	changes    []repo.Change
	weights    []int
	total      int
	least      int // in thousandths
	cumulative bool
}

func (d *differ) showFolders(changes []repo.Change) {
	s, unit := dirstat{differ: d, changes: changes, least: 30}, "changes"
	for word := range strings.FieldsFuncSeq(d.o.Value("dirstat", ""), func(c rune) bool { return c == ',' }) {
		switch percent, err := strconv.ParseFloat(word, 64); {
		case err == nil:
			s.least = int(percent * 10)
		case word == "cumulative" || word == "noncumulative":
			s.cumulative = word == "cumulative"
		default:
			unit = d.Choose("--dirstat", word, "changes", "lines", "files")
		}
	}
	for _, c := range changes {
		d.Scope(func() { s.weights = append(s.weights, d.weigh(c, unit)) })
		s.total += s.weights[len(s.weights)-1]
	}
	if s.total > 0 {
		s.gather("")
	}
}

func (d *differ) weigh(c repo.Change, unit string) int {
	switch {
	case c.Old.ID == c.New.ID:
		return 0
	case unit == "files":
		return 1
	case unit == "lines":
		t := tally{Change: c}
		d.countLines(&t)
		return choose(t.binary, (t.added+t.removed+63)/64, t.added+t.removed)
	}
	a, b := diff.NewSketch(d.Meter, d.Content(c.Old)), diff.NewSketch(d.Meter, d.Content(c.New))
	return max(1, a.Size+b.Size-2*diff.Shared(a, b))
}

// gather consumes the changes within a folder, and returns the weight that is left for the folder above.
func (s *dirstat) gather(dir string) (weight int) {
	s.Meter.Call()
	defer s.Meter.Return()
	sources := 0
	for len(s.changes) > 0 && strings.HasPrefix(s.changes[0].New.Path, dir) {
		if name, _, nested := strings.Cut(s.changes[0].New.Path[len(dir):], "/"); nested {
			weight, sources = weight+s.gather(dir+name+"/"), sources+1
		} else {
			weight, sources, s.changes, s.weights = weight+s.weights[0], sources+2, s.changes[1:], s.weights[1:]
		}
	}
	if share := weight * 1000 / s.total; dir != "" && sources != 1 && weight > 0 && share >= s.least {
		s.out.Printf("%4d.%d%% %s\n", share/10, share%10, dir)
		return choose(s.cumulative, weight, 0)
	}
	return weight
}
