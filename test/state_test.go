package vsh_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

// A memoryFile is a state file that counts the bytes that pass.
type memoryFile struct {
	data          []byte
	read, written int
}

func (f *memoryFile) ReadAt(b []byte, off int64) (int, error) {
	n, err := bytes.NewReader(f.data).ReadAt(b, off)
	f.read += n
	return n, err
}

func (f *memoryFile) WriteAt(b []byte, off int64) (int, error) {
	f.data = append(f.data, make([]byte, max(0, int(off)+len(b)-len(f.data)))...)
	f.written += len(b)
	return copy(f.data[off:], b), nil
}

func (f *memoryFile) Sync() error { return nil }

// keep updates the file, or gives a new one.
func keep(t testing.TB, sh *vsh.Shell, file *memoryFile) *memoryFile {
	updated, err := sh.Update(file)
	require.NoError(t, err)
	if !updated {
		file = &memoryFile{}
		_, err = sh.Save(io.NewOffsetWriter(file, 0), vsh.ForUpdate())
		require.NoError(t, err)
	}
	return file
}

func opened(t testing.TB, file *memoryFile, config vsh.Config) *vsh.Shell {
	sh, err := vsh.Open(file, config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = sh.Close() })
	return sh
}

func TestAnUpdatedStateOpensAndLoadsAsTheShellWas(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 23))
		config := vsh.Config{Workspace: vfs.Dir(folder(t, startingFiles)), History: 1 << 20}
		sh := newShell(t, config)
		run(t, sh, "mkdir many; touch many/{1..200}; seq 99999 > big")
		file := keep(t, sh, &memoryFile{})
		for i := range 60 {
			script := strings.SplitN(randomScript(random), "\n", 2)[0]
			run(t, sh, fmt.Sprintf("%s\nv%d=%d; echo %[3]d >> big; rm -f many/%[3]d", script, i%5, i))
			if random.IntN(9) == 0 {
				mustUndo(t, sh, 1)
			}
			file = keep(t, sh, file)
			if random.IntN(3) == 0 {
				sh = opened(t, file, config)
			}
		}
		want, history := contents(t, sh.IOFS()), sh.History()
		for _, again := range []*vsh.Shell{opened(t, file, config), loaded(t, file.data, config)} {
			require.Equal(t, want, contents(t, again.IOFS()))
			require.Equal(t, history, again.History())
			require.Equal(t, "59\n", run(t, again, "echo $v4").Stdout)
			mustUndo(t, again, 5)
		}
	}
}

func TestSavingAndOpeningCostWhatChanged(t *testing.T) {
	files := map[string]string{}
	for i := range 2000 {
		files[fmt.Sprint("many/", i)] = ""
	}
	config := vsh.Config{Workspace: vfs.Dir(folder(t, files)), History: vsh.DefaultHistory}
	sh := newShell(t, config)
	run(t, sh, "head -c 40M /dev/urandom > big; rm many/*")
	sum := run(t, sh, "cksum big").Stdout
	file := keep(t, sh, &memoryFile{})
	file.written = 0
	for range 3 {
		sh = opened(t, file, config)
		run(t, sh, "echo hello")
		require.Same(t, file, keep(t, sh, file))
	}
	assert.Less(t, file.read, 100_000)
	assert.Less(t, file.written, 3_000)
	assert.Equal(t, sum, run(t, sh, "cksum big").Stdout)
	assert.Len(t, sh.Changes(), 2001)

	file.data[len(file.data)/2]++
	result := run(t, opened(t, file, config), "cksum big")
	assert.Contains(t, result.Stderr, "Input/output error", "damage is found when it is read")
}

func TestAnUpdateThatIsCutShortLeavesTheStateBeforeIt(t *testing.T) {
	sh := newShell(t, vsh.Config{})
	run(t, sh, "echo 1 > f")
	file := keep(t, sh, &memoryFile{})
	before := bytes.Clone(file.data)
	run(t, sh, "echo 2 >> f")
	keep(t, sh, file)
	for end := len(before); end < len(file.data); end += 17 {
		torn := &memoryFile{data: append(bytes.Clone(before), file.data[len(before):end]...)}
		assert.Equal(t, "1\n", run(t, opened(t, torn, vsh.Config{}), "cat f").Stdout)
		_, err := vsh.Open(&memoryFile{data: file.data[:end]}, vsh.Config{})
		assert.ErrorContains(t, err, "truncated")
	}
}

func TestAStateKnowsItsFolders(t *testing.T) {
	sh, dir := onFolder(t, map[string]string{"a": "1\n", "large": strings.Repeat("x", 1<<20)}, vsh.Config{Limits: vsh.Limits{Disk: 1000}})
	run(t, sh, "echo 2 >> a; mv large moved; touch moved")
	state := saved(t, sh)
	assert.Less(t, len(state), 2000)
	elsewhere := vsh.Config{Workspace: vfs.Dir(copyOf(t, dir, t.TempDir()+"/copy")), Limits: vsh.Limits{Disk: 1000}}
	for _, config := range []vsh.Config{elsewhere, {}} {
		_, err := vsh.Load(bytes.NewReader(state), config)
		var wrong *vsh.WrongFolderError
		require.ErrorAs(t, err, &wrong)
		assert.ErrorContains(t, err, dir)
	}
	assert.Equal(t, []string{"modified a", "renamed moved large"}, describe(mustCommit(t, loaded(t, state, elsewhere, vsh.Moved())).Written))

	var anywhere bytes.Buffer
	_, err := sh.Save(&anywhere, vsh.Anywhere())
	require.NoError(t, err)
	assert.NotContains(t, anywhere.String(), dir)

	more := vsh.Config{Workspace: vfs.Dir(dir), Dir: "/src", Mounts: []vfs.Mount{{Path: "/data", Source: vfs.Dir(t.TempDir())}}}
	assert.Equal(t, "1\n2\n", run(t, loaded(t, state, more), "cat /src/a").Stdout)
}

func TestAMovedFileDoesNotLoadPastARule(t *testing.T) {
	sh, dir := onFolder(t, map[string]string{"secrets/key": "hunter2\n"}, vsh.Config{})
	run(t, sh, "mv secrets/key plain")
	_, err := vsh.Load(bytes.NewReader(saved(t, sh)), vsh.Config{Workspace: vfs.Dir(dir), Ignore: []string{"secrets/"}})
	assert.ErrorContains(t, err, "plain: permission denied")
}

func TestFilesAreChargedToABudgetAndSpill(t *testing.T) {
	shared := vsh.NewBudget(32<<20, nil)
	sh, err := vsh.New(vsh.Config{Budget: shared})
	require.NoError(t, err)
	before := liveHeap()
	assert.Equal(t, "same\n", run(t, sh, "seq 9000000 > f; echo x 1<> f; { echo x; seq 2 9000000; } | cmp - f && echo same").Stdout)
	assert.Less(t, liveHeap()-before, int64(16<<20))
	assert.Contains(t, run(t, sh, "for i in {1..99}; do touch $i-{1..1000} || break; done", vsh.SkipChanges()).Stderr, "No space left")
	assert.Empty(t, run(t, sh, "rm 1-*", vsh.SkipChanges()).Stdout)
	require.NoError(t, sh.Close())
	assert.Zero(t, shared.Used())
}

// FuzzLoad changes the description of a saved shell, and makes its sizes and checksums right.
func FuzzLoad(f *testing.F) {
	const recordAt, descriptionAt = 31, 31 + 56
	config := vsh.Config{Workspace: vfs.Dir(folder(f, startingFiles)), Limits: vsh.Limits{Steps: 100_000}, History: 1 << 20}
	sh := newShell(f, config)
	run(f, sh, "cat b; mv d e; echo 4 >> a; rm l")
	run(f, sh, sampleScript)
	sample := saved(f, sh)
	f.Add(sample[descriptionAt:])
	f.Fuzz(func(t *testing.T, description []byte) {
		sizes := binary.LittleEndian.AppendUint64(make([]byte, 8), uint64(len(description)))
		sizes = append(sizes, make([]byte, 8)...)
		sum := sha256.Sum256(append(bytes.Clone(sizes), description...))
		head := binary.LittleEndian.AppendUint64(nil, uint64(descriptionAt+len(description)))
		head = binary.LittleEndian.AppendUint64(head, recordAt)
		head = binary.LittleEndian.AppendUint32(head, crc32.ChecksumIEEE(head))
		sh, err := vsh.Load(bytes.NewReader(bytes.Join([][]byte{sample[:11], head, sizes, sum[:], description}, nil)), config)
		if bytes.Equal(description, sample[descriptionAt:]) {
			require.NoError(t, err)
		}
		if err == nil {
			run(t, sh, "declare -p; declare -f; ls -lR /workspace /tmp; cat /workspace/*")
			_, _ = sh.Diff(io.Discard)
			_, _ = sh.Undo(1)
			require.NoError(t, sh.Close())
		}
	})
}

func keptSample(t testing.TB, name string) (state []byte) {
	text, err := os.ReadFile("testdata/state/" + name)
	require.NoError(t, err)
	_, err = fmt.Sscanf(string(text), "%x", &state)
	require.NoError(t, err)
	return state
}

// The sample of version 2 is a whole record and an update, with a history.
func TestTheSampleOfVersion2Opens(t *testing.T) {
	config := vsh.Config{History: 1 << 20, Deterministic: true}
	if _, err := os.Stat("testdata/state/v2.hex"); *record && err != nil {
		sh := newShell(t, config)
		run(t, sh, "mkdir /workspace/d; touch /tmp/{1..70}; seq 2000 > /workspace/d/gone")
		file := keep(t, sh, &memoryFile{})
		run(t, sh, "rm /tmp/* d/gone; "+sampleScript)
		require.NoError(t, os.WriteFile("testdata/state/v2.hex", fmt.Appendf(nil, "%x\n", keep(t, sh, file).data), 0o644))
	}
	state := keptSample(t, "v2.hex")
	checkSample(t, state)
	sh := opened(t, &memoryFile{data: state}, config)
	mustUndo(t, sh, 1)
	assert.Equal(t, "2000\n", run(t, sh, "tail -1 /workspace/d/gone").Stdout)
}
