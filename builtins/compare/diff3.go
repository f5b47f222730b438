package compare

import (
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/proc"
)

const diff3Usage = `diff3 [OPTION]... MYFILE OLDFILE YOURFILE
Compare three files, or bring the changes from OLDFILE to YOURFILE into MYFILE.

  -m, --merge              print the merged file, not an ed script; alone, it means -A too
  -e, --ed                 take all the changes
  -3, --easy-only          take those that do not overlap one in MYFILE
  -x, --overlap-only       take those that do
  -E, --show-overlap       like -e, with markers around overlaps
  -X                       like -x
  -A, --show-all           like -E, and show OLDFILE's lines between the markers
  -i                       end the ed script with w and q
  -L, --label=LABEL        name the next file LABEL in markers
  -a, --text               take binary files for text
      --strip-trailing-cr  read CRLF as LF
  -T, --initial-tab        put a tab before each line
      --version, -v        print the version
Unsupported: --diff-program
`

// The files of diff3, which also say which one of them differs in a block.
const (
	mine = iota
	older
	yours
	allDiffer
)

type block struct {
	spans [3]diff.Span
	odd   int
}

type threeWay struct {
	*proc.Proc
	o      *proc.Options
	lines  [3][]string
	labels []string
	mode   string
}

func diff3(p *proc.Proc) error {
	p.FailStatus = trouble
	o := p.Options(diff3Usage)
	t := threeWay{Proc: p, o: o, labels: o.Values("L"), mode: o.Last("A", "e", "E", "3", "x", "X")}
	if t.mode == "" && o.Has("m") {
		t.mode = "A"
	}
	if len(t.labels) > 3 {
		usagef(p, "too many file label options")
	} else if o.Has("i") && o.Has("m") || len(t.labels) > 0 && t.mode != "A" && t.mode != "E" ||
		slices.ContainsFunc(o.All, func(other proc.Option) bool { return strings.Contains("AeE3xX", other.Name) && other.Name != t.mode }) {
		usagef(p, "incompatible options")
	}
	need(p, o, 3, 3)
	t.labels = append(t.labels, o.Args[len(t.labels):]...)
	for i, name := range o.Args {
		text, err := p.ReadFile(name)
		if err != nil {
			p.Fatalf("%s: %v", name, err)
		} else if !o.Has("a") && diff.IsBinary(text) {
			p.Fatalf("%s is a binary file", name)
		} else if o.Has("strip-trailing-cr") {
			text = strings.ReplaceAll(text, "\r\n", "\n")
		}
		t.lines[i] = diff.Lines(p.Meter, text)
	}
	switch {
	case t.mode == "":
		t.list(t.blocks(yours, older))
	case o.Has("m"):
		t.merge(t.wanted())
	default:
		t.script(t.wanted())
	}
	return nil
}

// blocks compares mine and another file with the one that they are taken to share.
func (t threeWay) blocks(shared, other int) (blocks []block) {
	var edits [2][]diff.Edit
	for i, file := range []int{mine, other} {
		edits[i] = diff.Compare(t.Meter, t.lines[file], t.lines[shared], diff.Options{Algorithm: diff.GNU, Horizon: 100})
		for j, e := range edits[i] {
			edits[i][j] = diff.Edit{A: e.B, EndA: e.EndB, B: e.A, EndB: e.EndA}
		}
	}
	for _, r := range diff.Regions(t.Meter, edits[0], edits[1]) {
		b := block{odd: allDiffer}
		switch b.spans[mine], b.spans[other], b.spans[shared] = r.Sides[0], r.Sides[1], r.Base; {
		case r.Edits[0] == 0:
			b.odd = other
		case r.Edits[1] == 0:
			b.odd = mine
		case slices.Equal(t.part(b, mine), t.part(b, other)):
			b.odd = shared
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (t threeWay) part(b block, file int) []string { return b.spans[file].Of(t.lines[file]) }

func (t threeWay) list(blocks []block) {
	indent := "  "
	if t.o.Has("T") {
		indent = "\t"
	}
	for _, b := range blocks {
		t.Stdout.Println("====", []string{"1", "2", "3", ""}[b.odd])
		order, silent := []int{mine, older, yours}, []int{older, mine, mine, -1}[b.odd]
		if b.odd == older {
			order = []int{mine, yours, older}
		}
		for _, file := range order {
			s := b.spans[file]
			t.Stdout.Printf("%d:%s%s\n", file+1, span(s.From, s.To, ","), editLetter(diff.Edit{A: s.From, EndA: s.To, EndB: 1}))
			for i := s.From; i < s.To && file != silent; i++ {
				if t.Stdout.Print(indent, t.lines[file][i]); !strings.HasSuffix(t.lines[file][i], "\n") {
					t.Stdout.Print(diff.NoNewline)
				}
			}
		}
	}
}

func (t threeWay) wanted() []block {
	return slices.DeleteFunc(t.blocks(older, yours), func(b block) bool {
		return b.odd == mine || b.odd == older && t.mode != "A" || b.odd == yours && strings.EqualFold(t.mode, "x") || b.odd == allDiffer && t.mode == "3"
	})
}

// markers returns what goes before and after my lines to show a conflict, or nil if there is none.
func (t threeWay) markers(b block) (before, after []string) {
	if b.odd == yours || t.mode != "A" && t.mode != "E" {
		return nil, nil
	}
	t.Status = 1
	end := []string{">>>>>>> " + t.labels[yours] + "\n"}
	if b.odd == older {
		return slices.Concat([]string{"<<<<<<< " + t.labels[older] + "\n"}, t.part(b, older), []string{"=======\n"}), end
	}
	if t.mode == "A" {
		after = append([]string{"||||||| " + t.labels[older] + "\n"}, t.part(b, older)...)
	}
	return []string{"<<<<<<< " + t.labels[mine] + "\n"}, slices.Concat(after, []string{"=======\n"}, t.part(b, yours), end)
}

func (t threeWay) merge(blocks []block) {
	at := 0
	for _, b := range blocks {
		t.Stdout.Print(t.lines[mine][at:b.spans[mine].From]...)
		if before, after := t.markers(b); before == nil {
			t.Stdout.Print(t.part(b, yours)...)
		} else {
			t.Stdout.Print(slices.Concat(before, t.part(b, mine), after)...)
		}
		at = b.spans[mine].To
	}
	t.Stdout.Print(t.lines[mine][at:]...)
}

func (t threeWay) script(blocks []block) {
	for _, b := range slices.Backward(blocks) {
		s, lines := b.spans[mine], t.part(b, yours)
		if before, after := t.markers(b); before != nil {
			t.Stdout.Printf("%da\n", s.To)
			t.insert(after, s.To+1, s.To+len(after)-1)
			t.Stdout.Printf("%da\n", s.From)
			t.insert(before, s.From+1, s.From+len(before)-1)
			continue
		}
		if t.Stdout.Println(span(s.From, s.To, ","), editLetter(diff.Edit{A: s.From, EndA: s.To, EndB: len(lines)})); len(lines) > 0 {
			t.insert(lines, s.From, s.From+len(lines))
		}
	}
	if t.o.Has("i") {
		t.Stdout.Print("w\nq\n")
	}
}

// insert prints lines for ed. A leading dot is doubled, and undone in the given lines of the result.
func (t threeWay) insert(lines []string, from, to int) {
	undo := ""
	for _, line := range lines {
		if line[0] == '.' {
			t.Stdout.Byte('.')
			undo = span(from, to, ",") + "s/^\\.//\n"
		}
		t.Stdout.Println(strings.TrimSuffix(line, "\n"))
	}
	t.Stdout.Print(".\n", undo)
}
