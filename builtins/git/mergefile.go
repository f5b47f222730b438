package git

import (
	"cmp"

	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/proc"
)

const mergeFileUsage = `git merge-file [OPTION]... CURRENT BASE OTHER
Bring the changes from BASE to OTHER into CURRENT. The status is the number of conflicts.

  -p, --stdout         print the result, and leave CURRENT
  -L LABEL             name the next file LABEL in markers
      --diff3          show the base in conflicts
      --zdiff3         the same, without the lines that both sides share
      --ours           settle conflicts with our side
      --theirs         with theirs
      --union          with both
      --marker-size=N  the length of markers
  -q, --quiet          ignored
`

func (g *git) mergeFile() {
	o, names := g.o, g.need(3, 3)
	labels := append(o.Values("L"), names[min(3, len(o.Values("L"))):]...)
	texts := mapSlice(names, func(name string) string {
		text, err := g.ReadFile(name)
		if err != nil {
			g.failf(255, "error: Could not stat %s: %s", name, proc.Reason(err))
		} else if diff.IsBinary(text) {
			g.failf(255, "error: Cannot merge binary files: %s", name)
		}
		return text
	})
	merged, conflicts := diff.Merge(g.Meter, texts[1], texts[0], texts[2], diff.MergeOptions{Ours: labels[0], Base: labels[1], Theirs: labels[2], JoinPunctuation: true,
		Style: cmp.Or(o.Last("diff3", "zdiff3"), g.Config.Get("merge.conflictstyle")), Favor: o.Last("ours", "theirs", "union"), MarkerSize: o.Int("marker-size", 0, 1, "marker size")})
	if o.Has("p") {
		g.Stdout.Print(merged)
	} else if err := g.FS.WriteFile(names[0], []byte(merged), 0o666); err != nil {
		g.failf(255, "error: Could not write to %s: %s", names[0], proc.Reason(err))
	}
	exit(min(127, conflicts))
}
