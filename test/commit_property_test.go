package vsh_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/git"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

var (
	commitSeeds = flag.Uint64("commit-seeds", 12, "how many random days of work to commit")
	commitFrom  = flag.Uint64("commit-from", 0, "the first of their seeds")
	faultSeeds  = flag.Uint64("fault-seeds", 1, "for how many of them a fault is injected at each host call, and not only at a few")
)

// A day is a script and a person at work on one repository. Every line that either writes has a
// mark of its own, by which the test follows it.
type day struct {
	*testing.T
	random *rand.Rand
	dir    string
	sh     *vsh.Shell
	log    []string

	lastMark int
	alive    map[string]bool // marks that nobody has removed
	commits  []string        // the person's
}

var markPattern = regexp.MustCompile(`mark\d+;`)

func marksIn(files map[string]string) map[string]bool {
	marks := map[string]bool{}
	for name, text := range files {
		if !strings.HasPrefix(name, ".git/") {
			for _, mark := range markPattern.FindAllString(text, -1) {
				marks[mark] = true
			}
		}
	}
	return marks
}

func (d *day) pick(choices ...string) string { return choices[d.random.IntN(len(choices))] }
func (d *day) file() string                  { return d.pick("a", "b", "c", "d/e", "d/f", "d/g/h", "n") }
func (d *day) path() string                  { return d.pick(d.file(), d.file(), "d", "d/g", "x") }
func (d *day) history() string               { return strings.Join(d.log, "\n") }

func (d *day) mark() string {
	d.lastMark++
	return fmt.Sprintf("mark%d;", d.lastMark)
}

func (d *day) onHost() map[string]bool { return marksIn(contents(d, os.DirFS(d.dir))) }

// inShell looks through a fork, since what a shell reads becomes its base.
func (d *day) inShell() map[string]bool {
	fork, err := d.sh.Fork()
	require.NoError(d, err)
	defer func() { require.NoError(d, fork.Close()) }()
	return marksIn(map[string]string{"": run(d, fork, "grep -rhs --exclude-dir=.git mark .").Stdout})
}

// act takes for removed what someone could see before an action, and cannot after it.
func (d *day) act(look func() map[string]bool, what string, do func()) {
	d.log = append(d.log, what)
	before := look()
	do()
	after := look()
	for mark := range before {
		if !after[mark] {
			d.alive[mark] = false
		}
	}
	for mark := range after {
		if _, known := d.alive[mark]; !known {
			d.alive[mark] = true
		}
	}
}

func (d *day) script(text string) {
	d.act(d.inShell, "script: "+text, func() { run(d, d.sh, text) })
}

func (d *day) person(text string) {
	d.act(d.onHost, "person: "+text, func() { realGit(d, d.dir, "{ "+text+"; } > /dev/null 2>&1; true") })
}

func (d *day) edit(file string) string {
	return fmt.Sprintf(d.pick("sed -i '2i %s' %s", "sed -i '9i %s' %s", "echo '%s' >> %s"), d.mark(), file)
}

func (d *day) scriptStep() string {
	switch d.random.IntN(3) {
	case 0:
		return d.edit(d.file())
	case 1:
		return d.pick("mv -T "+d.path()+" "+d.path(), "mv a t && mv b a; mv t b", "rm -r "+d.path(), "cp -r "+d.path()+" "+d.path(),
			"mkdir -p d/g; echo '"+d.mark()+"' > "+d.file(), "chmod +x "+d.file(), "cat "+d.file(), "ln "+d.file()+" "+d.file(), "touch "+d.file())
	}
	return d.pick("git add -A; git commit -qm script"+d.mark(), "git add "+d.path(), "git commit -qam script", "git stash -q",
		"git branch "+d.pick("s", "t"), "git checkout -qb "+d.pick("s", "t"), "git branch -D s", "git tag v"+d.mark()[4:5], "git rm -q "+d.file())
}

func (d *day) personStep() {
	switch d.random.IntN(6) {
	case 0:
		d.person(d.pick("git status", "git gc -q", "git add "+d.file(), "rm "+d.file()))
	case 1:
		d.person(d.edit(d.file()) + "; " + d.pick("git commit -qam person", "git stash -q"))
		d.commits = append(d.commits, strings.Fields(realGit(d, d.dir, "git log --all --format=%H --grep=^person; git stash list --format=%H"))...)
	default:
		d.person(d.edit(d.file()))
	}
}

// writeBack has the script write what it read before the person's edit, which it so removes unseen.
func (d *day) writeBack() {
	file := d.file()
	d.script("old=$(cat " + file + ")")
	seen := d.inShell()
	d.person(d.edit(file))
	unseen := d.inShell()
	maps.DeleteFunc(unseen, func(mark string, _ bool) bool { return seen[mark] })
	d.script(fmt.Sprintf(`[ -f %s ] && printf '%%s\n' '%s' "$old" > %[1]s`, file, d.mark()))
	for mark := range unseen {
		d.alive[mark] = true
	}
}

func (d *day) step() {
	switch n := d.random.IntN(20); {
	case n < 12:
		d.script(d.scriptStep())
	case n < 15:
		d.personStep()
	case n < 16:
		d.writeBack()
	case n < 17:
		name := d.pick(d.path(), ".git")
		d.act(d.inShell, "discard "+name, func() { _ = d.sh.Discard(name) })
	case n < 18:
		d.log = append(d.log, "save and load")
		d.sh = reloaded(d.T, d.sh, dayConfig(vfs.Dir(d.dir)))
	default:
		options := vfs.CommitOptions{Paths: []string{d.pick(d.path(), ".git", ".")}, SkipConflicts: d.random.IntN(2) == 0}
		d.log = append(d.log, fmt.Sprintf("commit %+v", options))
		if _, err := d.sh.CommitWith(options); !errors.Is(err, vfs.ErrConflict) && !errors.Is(err, vfs.ErrNoChange) {
			require.NoError(d, err, d.history())
		}
		d.checkRepository(d.dir)
	}
	host, shell := d.onHost(), d.inShell()
	for mark, isAlive := range d.alive {
		require.True(d, !isAlive || host[mark] || shell[mark], "%s is lost after\n%s", mark, d.history())
	}
}

func (d *day) checkRepository(dir string) {
	fsck := exec.Command("git", "-C", dir, "fsck", "--no-dangling", "--no-progress")
	output, err := fsck.CombinedOutput()
	require.NoError(d, err, "%s\n%s", output, d.history())
	require.NotContains(d, string(output), "error", d.history())
}

func (d *day) checkCommitsAreReachable(dir string) {
	reachable := realGit(d, dir, "git rev-list --all; git stash list --format=%H")
	for _, id := range d.commits {
		require.Contains(d, reachable, id, d.history())
	}
}

func dayConfig(workspace afero.Fs) vsh.Config {
	return vsh.Config{Workspace: workspace, Env: gitEnv, Commands: map[string]proc.Command{"git": git.Command}, History: 1 << 20}
}

func saved(t testing.TB, sh *vsh.Shell) []byte {
	var state bytes.Buffer
	_, err := sh.Save(&state)
	require.NoError(t, err)
	return state.Bytes()
}

func loaded(t testing.TB, state []byte, config vsh.Config, options ...vsh.LoadOption) *vsh.Shell {
	sh, err := vsh.Load(bytes.NewReader(state), config, options...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = sh.Close() })
	return sh
}

func reloaded(t testing.TB, sh *vsh.Shell, config vsh.Config) *vsh.Shell {
	return loaded(t, saved(t, sh), config)
}

func copyOf(t testing.TB, dir, to string) string {
	require.NoError(t, os.RemoveAll(to))
	require.NoError(t, exec.Command("cp", "-a", dir, to).Run())
	return to
}

// outcome is what a commit leaves of a repository, but for what differs from one time to the next.
func outcome(t testing.TB, dir string) map[string]string {
	files := contents(t, os.DirFS(dir))
	files[".git/index"] = realGit(t, dir, "git ls-files -s")
	return files
}

func workFiles(t testing.TB, dir string) map[string]string {
	files := contents(t, os.DirFS(dir))
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, ".git/") })
	return files
}

// commitAsReviewed commits to a copy, and compares that with the patch and with the refs of the status.
func (d *day) commitAsReviewed(state []byte, options vfs.CommitOptions, scratch string) (dir string, ok bool) {
	dir = copyOf(d, d.dir, filepath.Join(scratch, "committed"))
	sh := loaded(d, state, dayConfig(vfs.Dir(dir)), vsh.Moved())
	status, err := sh.Status(vsh.AsCommit(options))
	require.NoError(d, err)
	var patch strings.Builder
	_, err = sh.Diff(&patch, vsh.AsCommit(options))
	require.NoError(d, err)
	report, err := sh.CommitWith(options)
	require.Equal(d, strings.Contains(status.String(), "conflict"), errors.Is(err, vfs.ErrConflict), "%s%v\n%s", status, err, d.history())
	if errors.Is(err, vfs.ErrConflict) {
		require.Equal(d, outcome(d, d.dir), outcome(d, dir))
		return dir, false
	}
	require.NoError(d, err, d.history())
	require.Empty(d, report.HeldBack, "%v\n%s", report.Reasons, d.history())
	require.Empty(d, sh.Changes(), d.history())

	patched := copyOf(d, d.dir, filepath.Join(scratch, "patched"))
	apply := exec.Command("git", "-C", patched, "apply", "--allow-empty")
	apply.Stdin = strings.NewReader(patch.String())
	output, err := apply.CombinedOutput()
	require.NoError(d, err, "%s%s\n%s", output, &patch, d.history())
	require.Equal(d, workFiles(d, patched), workFiles(d, dir), "%s\n%s", &patch, d.history())

	const listRefs = "git for-each-ref --format='%(refname:lstrip=2) %(objectname:short=7)' refs/heads refs/tags | grep -v ^overwritten"
	refs := refsOf(realGit(d, d.dir, listRefs+"; true"))
	for _, change := range status.Git {
		if change.Kind == "branch" || change.Kind == "tag" {
			require.Equal(d, refs[change.Name], change.Old, d.history())
			refs[change.Name] = change.New
		}
	}
	maps.DeleteFunc(refs, func(_, id string) bool { return id == "" })
	require.Equal(d, refs, refsOf(realGit(d, dir, listRefs+"; true")), "%s%s", status, d.history())
	d.checkRepository(dir)
	d.checkCommitsAreReachable(dir)
	return dir, true
}

func refsOf(listing string) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(listing) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[name] = id
	}
	return refs
}

// commitWithFault reports whether the commit had that many calls.
func (d *day) commitWithFault(state []byte, at int, links bool, want map[string]string, scratch string) bool {
	options := vfs.CommitOptions{Overwrite: true}
	dir := copyOf(d, d.dir, filepath.Join(scratch, "faulty"))
	injected := &fault{}
	var host afero.Fs = faultyHost{vfs.Dir(dir), injected}
	if links {
		host = faultyLinker{faultyHost{vfs.Dir(dir), injected}}
	}
	sh := loaded(d, state, dayConfig(host), vsh.Moved())
	defer func() { _ = sh.Close() }()
	state = saved(d, sh)
	isCrash := at%2 == 0
	about := fmt.Sprintf("fault at call %d (crash: %v, links: %v) after\n%s", at, isCrash, links, d.history())
	injected.arm(at, isCrash)
	_, _ = sh.CommitWith(options)
	if injected.calls < at {
		return false
	}
	injected.arm(0, false)

	stopped := contents(d, os.DirFS(dir))
	onHost, before := marksIn(stopped), d.onHost()
	for mark := range marksIn(want) {
		require.True(d, onHost[mark] || !before[mark], "%s is not on the host: %s", mark, about)
	}
	if _, begun := stopped[".vsh-commit/steps"]; begun {
		d.log = append(d.log, about)
		d.checkRepository(dir)
		d.log = d.log[:len(d.log)-1]
	}
	if isCrash { // the process is gone, and the next has the state from before
		sh = loaded(d, state, dayConfig(host))
	}
	_, err := sh.CommitWith(options)
	require.NoError(d, err, about)
	require.Equal(d, want, outcome(d, dir), about)
	return true
}

func TestNothingIsLostOnARandomDay(t *testing.T) {
	for seed := *commitFrom; seed < *commitFrom+*commitSeeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if testing.Short() && seed > 1 {
				t.Skip("it starts many programs")
			}
			d := &day{T: t, random: rand.New(rand.NewPCG(seed, 18)), dir: t.TempDir(), alive: map[string]bool{}}
			start := "git init -q -b main --template=; mkdir -p d/g"
			for _, file := range []string{"a", "b", "c", "d/e", "d/f", "d/g/h"} {
				start += fmt.Sprintf("; { echo '%s'; seq 12; } > %s", d.mark(), file)
			}
			d.person(start + "; git add .; git commit -qm base")
			d.sh = newShell(t, dayConfig(vfs.Dir(d.dir)))
			for range 16 {
				d.step()
			}
			state, scratch := saved(t, d.sh), t.TempDir()
			d.commitAsReviewed(state, vfs.CommitOptions{}, scratch)
			dir, ok := d.commitAsReviewed(state, vfs.CommitOptions{Overwrite: true}, scratch)
			if !ok || testing.Short() {
				return
			}
			want := outcome(t, dir)
			stride := 1
			if seed-*commitFrom >= *faultSeeds {
				stride = 97
			}
			for at := 1 + d.random.IntN(stride); d.commitWithFault(state, at, seed%2 == 0, want, scratch); at += stride {
			}
			require.True(t, slices.ContainsFunc(d.log, func(line string) bool { return strings.HasPrefix(line, "script") }))
		})
	}
}
