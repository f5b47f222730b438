package vsh_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

// largeRepository has enough files for git's workers, in folders whose names sort among those of the files.
func largeRepository(t *testing.T) string {
	files := map[string]string{".gitignore": "*.o\n", "d0/link": "-> e0"}
	for i := range 2100 {
		files[fmt.Sprintf("d%d/e%d/%d", i%4, i%5, i)] = fmt.Sprintln("text", i)
	}
	for i := range 300 {
		files[fmt.Sprint("d1/e1.", i)] = "beside\n"
	}
	files["d2/only/folders/above/file"] = "deep\n"
	dir := folder(t, files)
	realGit(t, dir, "git init -q; git add .; git commit -qm one")
	return dir
}

// Many of these leave a folder with as many entries as it had.
var disturbances = []string{
	"echo marker > $d/new$n", "echo marker >> $f", "mv $f $d/renamed$n", "rm $f; touch $d/built$n.o", "rm $f; mkdir $f; touch $f/inner",
	"mkdir $d/empty$n", "rm $f; ln -s ../e0 $f", "mv $d $d.$n; ln -s ${d#*/}.$n $d", "touch d2/only/folders/new$n", "git rm -q --cached $f",
	"rm d1/e1.$n; touch d1/e1.new$n",
}

func gitSeesWhatRealGitDoes(t *testing.T, _ string) func(*testing.T) {
	dir := largeRepository(t)
	return func(t *testing.T) {
		const look = "git status -s --ignored; git status -s -uall d1 d2; git diff --name-status; git grep -n -e marker -e 'text 7.$'"
		sh := gitShell(t, dir, vsh.Config{})
		realGit(t, dir, "git update-index --force-write-index") // so that no entry is racy
		random := rand.New(rand.NewPCG(1, 2))
		for round, pick := range append(random.Perm(len(disturbances)), random.Perm(len(disturbances))...) {
			n := 20*random.IntN(14) + round%20
			script := fmt.Sprintf("n=%d d=d%d/e%d; f=$d/$n; %s", n, n%4, n%5, disturbances[pick])
			isScripts := round%2 == 1
			if isScripts {
				run(t, sh, script)
			} else {
				realGit(t, dir, script+"; true")
			}
			got := run(t, sh, look).Stdout
			if isScripts {
				_, err := sh.CommitWith(vfs.CommitOptions{})
				require.NoError(t, err, script)
			}
			require.Equal(t, realGit(t, dir, look), got, script)
		}
	}
}

func TestStatusPassesOverHiddenFilesQuietly(t *testing.T) {
	dir := largeRepository(t)
	realGit(t, dir, "echo changed | tee d3/e3/3 d0/e0/20 d0/e0/40 d3/new; rm d3/e2/7")
	var denials strings.Builder
	sh := gitShell(t, dir, vsh.Config{Ignore: []string{"d3/", "20"}, OnDenied: func(d vfs.Denial) { denials.WriteString(d.Path + "\n") }})
	assert.Equal(t, " M d0/e0/40\nd0/e0/40\nd0/e0/40\n", run(t, sh, "git status -s; git diff --name-only; git grep -l changed").Stdout)
	assert.Contains(t, run(t, sh, "git grep --max-depth=x nowhere").Stderr, "depth")
	assert.NotContains(t, denials.String(), "/d3")
	assert.NotContains(t, denials.String(), "/20")
}
