package vsh_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/text/quote"
)

// preparedShell returns a function that runs each script on what setup left, under tight limits.
func preparedShell(f testing.TB, setup string) func(t testing.TB, script, input string) *vsh.Result {
	sh := newShell(f, withGit(vsh.Config{Deterministic: true, Limits: vsh.Limits{Timeout: 3 * time.Second, Steps: 300_000, Memory: 32 << 20, Disk: 1 << 20}}))
	result := run(f, sh, "set -e\n"+setup+"\nset +e", vsh.Timeout(-1))
	require.Zero(f, result.ExitCode, result.Stderr)
	checkpoint, err := sh.Checkpoint()
	require.NoError(f, err)
	return func(t testing.TB, script, input string) *vsh.Result {
		_, err := sh.Restore(checkpoint)
		require.NoError(t, err)
		result, err := sh.Run(t.Context(), script, vsh.Stdin(strings.NewReader(input)))
		require.NoError(t, err)
		assert.Empty(t, result.Panics, script)
		return result
	}
}

var awkwardValues = []string{"", "-", "f", "d", "0", "1", "2", "-1", "+3", "2-", "1,2", "1.5", "2147483648", "9223372036854775807",
	"-9223372036854775808", "4E", "é", "\xff", ",", `\`, "%", "%s", ".*", "a=b"}

// commandLine makes a word or two of each pair of picks, an option or an operand, and adds each line of words.
func (u usage) commandLine(picks []byte, words string, values []string) string {
	line := u.command
	for ; len(picks) >= 2 && len(line) < 300; picks = picks[2:] {
		option, value := " ", quote.Single(values[int(picks[1])%len(values)])
		if picks[0] < 192 && len(u.options) > 0 {
			option = u.options[int(picks[0])%len(u.options)]
		}
		if line += " " + option; takesValue(option) {
			line += value
		}
	}
	for word := range strings.Lines(strings.ReplaceAll(words, "\x00", "")) {
		line += " " + quote.Single(strings.TrimSuffix(word, "\n"))
	}
	return line
}

// FuzzCommands gives each program arbitrary arguments and input.
func FuzzCommands(f *testing.F) {
	all, try := programUsages(f), preparedShell(f, "mkdir d; ln -s ../f d/l; seq 5 > d/g")
	for i := range all {
		f.Add(uint8(i), []byte{}, "f\nd", "b 1\na\t2\n\xff\x00")
		f.Add(uint8(i), []byte{0, 13, 1, 7, 2, 5}, "-", "é\n\n 1,2")
	}
	f.Fuzz(func(t *testing.T, index uint8, picks []byte, words, input string) {
		try(t, "cat > f; env "+all[int(index)%len(all)].commandLine(picks, words, awkwardValues)+" < f", input)
	})
}

// FuzzGit gives each subcommand arbitrary arguments, after replacing one of the repository's files or none.
func FuzzGit(f *testing.F) {
	all, try := gitUsages(f), preparedShell(f, `git init -qb main; mkdir d; seq 9 | tee f > d/g; git add .; git commit -qm one; git tag -am tag v1
		git checkout -qb side; echo side >> f; git mv d/g d/h; git commit -qam two; git checkout -q main
		echo main >> f; git commit -qam three; echo kept > d/g; git stash -q; sed -i 1d f; echo new > n`)
	values := append(strings.Fields("HEAD HEAD~ HEAD^2 main side v1 side..main main...side HEAD:f :f @{1} stash@{0} v1^{tree} . -- n d/g %H%d %(refname)"), awkwardValues...)
	files := strings.Fields("/tmp/input .git/index .git/config .git/HEAD .git/packed-refs .git/logs/HEAD .git/refs/heads/side .git/MERGE_HEAD .gitignore .gitattributes")
	for i := range all {
		f.Add(uint8(i), []byte{255, 4}, "", uint8(0), "")
		f.Add(uint8(i), []byte{0, 0, 1, 24}, "f", uint8(i%len(files)), try(f, "cat "+files[i%len(files)]+" || git format-patch --stdout -1 side", "").Stdout)
	}
	mergeBase := slices.IndexFunc(all, func(u usage) bool { return u.command == "git merge-base" })
	f.Add(uint8(mergeBase), []byte{}, "v1\n--is-ancestor\n--octopus", uint8(0), "")
	f.Fuzz(func(t *testing.T, index uint8, picks []byte, words string, file uint8, content string) {
		name := files[int(file)%len(files)]
		try(t, "cat > "+name+"; "+all[int(index)%len(all)].commandLine(picks, words, values)+" < "+name, content)
	})
}

// FuzzArchives gives arbitrary bytes to each command that unpacks.
func FuzzArchives(f *testing.F) {
	formats := []struct{ pack, unpack string }{
		{"tar c d", "tar tvf a; tar xf a"},
		{"tar c --format=pax d", "tar xOf a; tar df a"},
		{"zip -qry /tmp/z.zip d; cat /tmp/z.zip", "unzip -v a; zipinfo a; unzip -o a"},
		{"gzip -c d/f", "gzip -lv < a; gunzip < a"},
		{"bzip2 -1c d/f", "bunzip2 < a"},
		{"xz -0c d/f", "unxz < a; xz -l a"},
		{"lzma -0c d/f", "unlzma < a"},
		{"zstd -1c d/f", "unzstd < a"},
	}
	try := preparedShell(f, "mkdir d; seq 99 > d/f; ln d/f d/hard; ln -s f d/$(printf %0120d 1)")
	for i, format := range formats {
		packed := try(f, format.pack, "")
		require.NotEmpty(f, packed.Stdout, packed.Stderr)
		f.Add(uint8(i), packed.Stdout)
	}
	f.Fuzz(func(t *testing.T, index uint8, data string) {
		try(t, "cat > a; file a; "+formats[int(index)%len(formats)].unpack, data)
	})
}
