package jq

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A stepLimit ends work that has gone on for too long.
type stepLimit int

func (left *stepLimit) Poll(steps int) {
	if *left -= stepLimit(steps); *left < 0 {
		panic(&budget.Breach{Limit: budget.Steps})
	}
}

func limited(memory int64, steps stepLimit) *Machine {
	m := budget.NewMeter(budget.NewPool(memory, nil), 100, &steps)
	e := New(&m)
	e.Host = Host{Input: func() (Value, error) { return nil, io.EOF }, Filename: func() Value { return nil }, Line: func() int { return 0 },
		Stderr: func([]byte) {}, Now: func() time.Time { return time.Time{} }, ReadFile: func(string) (string, error) { return "", errors.ErrUnsupported }}
	return e
}

// FuzzProgram checks that no program causes a fault, or changes the value that it is given.
func FuzzProgram(f *testing.F) {
	for _, seed := range []string{
		`.a[1:] += [3] | del(.b.c) | to_entries`, `reduce .a[] as $x ({}; .["k\($x)"] += [$x])`, `def f($a; g): $a | g; f(1, 2; . * 2)`,
		`.. |= (numbers += 1)`, `label $x | foreach .a[] as [$p] ?// $p (0; . + 1; if . > 1 then break $x end)`, `try error({a}) catch .a // "é\u00e9"`,
		`.s | gsub("(?<x>.)"; .x) | @base64 "\(.)"`, `import "m" as $m {search: "."}; [limit(2; paths)] | sort_by(length)`, `.s | strptime("%Y %z")?`,
		`path(getpath(["a", 0]), .b[]?) as $p | setpath($p; -1e3 % 7)`, `.b * {c: {d: 1}} | fromstream(tostream)`,
	} {
		f.Add(seed)
	}
	const text = `{"a":[1,2.50,[3]],"b":{"c":null},"s":"2020 é"}`
	f.Fuzz(func(t *testing.T, source string) {
		e := limited(8<<20, 50_000)
		input, err := e.Parse(text)
		require.NoError(t, err)
		_ = budget.Catch(func() {
			if program, err := e.Compile(source, e.Object()); err == nil {
				_ = program.Run(input, func(v Value) error { return e.errorIfUnreadable(t, v) })
			}
		})
		require.Equal(t, text, New(budget.Unlimited()).toJSON(input)) //nolint:testifylint // the order of keys matters
	})
}

func (e *Machine) errorIfUnreadable(t *testing.T, v Value) error {
	text := e.toJSON(v).(string)
	_, err := e.Parse(text)
	if strings.Count(text, "[")+strings.Count(text, "{") < maxParseDepth {
		require.NoError(t, err)
	}
	return err
}

// FuzzJSON checks that what is read can be written and read again.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-0.10e+3,null],"a":"\ud83d\ude00"}`, "\xef\xbb\xbf[true] nan 1e1000", `"\u12`, `[{]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		e := New(budget.Unlimited())
		v, err := e.ParseAll(data)
		if err != nil || bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) >= maxParseDepth {
			return
		}
		again, err := e.Parse(e.toJSON(v).(string))
		require.NoError(t, err)
		require.Len(t, again.(*array).items, len(v.(*array).items))
	})
}

func TestMemoryIsBoundedByWhatIsAlive(t *testing.T) {
	for source, fits := range map[string]bool{
		`[range(1000) | "x" * 1e5 | length] | add`:   true,
		`reduce range(2e4) as $i ([]; . + [$i])`:     true,
		`[range(1000) | "x" * 1e5]`:                  false,
		`def f: ("x" * 1e6) as $x | f, $x; f`:        false,
		`reduce range(99) as $i (0; [., .]) | @json`: false,
	} {
		e := limited(8<<20, 10_000_000)
		program, err := e.Compile(source, e.Object())
		require.NoError(t, err)
		breach := budget.Catch(func() { require.NoError(t, program.Run(nil, func(Value) error { return nil })) })
		if fits {
			require.Nil(t, breach, source)
		} else {
			require.Equal(t, budget.Memory, breach.Limit, source)
		}
	}
}

func BenchmarkRecords(b *testing.B) {
	var data []byte
	for i := range 10_000 {
		data = fmt.Appendf(data, `{"id": %d, "size": %d, "name": "n%d", "tags": ["t%d", "x"]}`+"\n", i, i%100, i%200, i%9)
	}
	e := New(budget.Unlimited())
	program, err := e.Compile(`select(.size > 50) | {name, tag: .tags[0], twice: (.size * 2)}`, e.Object())
	require.NoError(b, err)
	emit := func(v Value) error {
		e.Encode(v, Style{}, func([]byte) bool { return true })
		return nil
	}
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		d := e.decoderOf(data)
		for v, err := d.Next(); err == nil; v, err = d.Next() {
			_ = program.Run(v, emit)
		}
	}
}
