package search

import (
	"fmt"
	"strconv"
	"time"

	"github.com/vsh/vsh/builtins/search/internal/linesearch"
)

// totals are what --stats and --json end with.
type totals struct {
	start                              time.Time
	files, withMatches, lines, matches int
	size, printed                      int64
}

func (t *totals) count(r *linesearch.Result, json bool) {
	if json && r.Lines == 0 {
		return
	}
	t.files, t.withMatches, t.lines, t.matches = t.files+1, t.withMatches+min(r.Lines, 1), t.lines+r.Lines, t.matches+r.Matches
	t.size, t.printed = t.size+r.Size, t.printed+r.Printed
}

func (r *ripper) endJSON(result *linesearch.Result) {
	if !result.Shown {
		return
	}
	offset := "null"
	if result.NUL >= 0 {
		offset = strconv.FormatInt(result.NUL, 10)
	}
	elapsed := r.p.Now().Sub(r.start)
	r.p.Stdout.Printf(`{"type":"end","data":{"path":%s,"binary_offset":%s,"stats":{"elapsed":{"secs":%d,"nanos":%d,"human":"%.6fs"},`+
		`"searches":1,"searches_with_match":%d,"bytes_searched":%d,"bytes_printed":%d,"matched_lines":%d,"matches":%d}}}`+"\n",
		linesearch.JSONText(r.p.Meter, []byte(result.Label)), offset, elapsed/time.Second, elapsed%time.Second, elapsed.Seconds(),
		min(result.Lines, 1), result.Size, result.Printed, result.Lines, result.Matches)
}

func (r *ripper) printTotals() {
	elapsed := r.p.Now().Sub(r.start)
	if r.query.JSON {
		took := fmt.Sprintf(`{"human":"%.6fs","nanos":%d,"secs":%d}`, elapsed.Seconds(), elapsed%time.Second, elapsed/time.Second)
		r.p.Stdout.Printf(`{"data":{"elapsed_total":%s,"stats":{"bytes_printed":%d,"bytes_searched":%d,"elapsed":%s,`+
			`"matched_lines":%d,"matches":%d,"searches":%d,"searches_with_match":%d}},"type":"summary"}`+"\n",
			took, r.printed, r.size, took, r.lines, r.matches, r.files, r.withMatches)
	} else if r.o.Has("stats") && !r.o.Has("files") {
		r.p.Stdout.Printf("\n%d matches\n%d matched lines\n%d files contained matches\n%d files searched\n%d bytes printed\n%d bytes searched\n"+
			"%.6f seconds spent searching\n%.6f seconds\n", r.matches, r.lines, r.withMatches, r.files, r.printed, r.size, elapsed.Seconds(), elapsed.Seconds())
	}
}
