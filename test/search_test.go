package vsh_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/vfs"
)

func tightShell(t testing.TB) *vsh.Shell {
	return newShell(t, vsh.Config{Deterministic: true, Limits: vsh.Limits{Steps: 300_000, Memory: 32 << 20, Disk: 1 << 20, Output: 4096}})
}

func TestSedInPlaceSurvivesLimits(t *testing.T) {
	for name, script := range map[string]string{"disk": `3{:a;s/.*/&&&&&&&&/;p;ba}`, "steps": `3{:a;ba}`} {
		sh := tightShell(t)
		assert.NotZero(t, run(t, sh, "seq 3 > f; sed -i '1d;"+script+"' f").ExitCode, name)
		assert.Equal(t, "f\n1\n2\n3\n", run(t, sh, "ls -A; cat f").Stdout, name)
	}
}

// Deterministic mode has one worker, and so takes the plain way.
func TestSearchesOnManyCoresAgreeWithOne(t *testing.T) {
	rng, files := rand.New(rand.NewPCG(1, 1)), map[string]string{}
	for i := range 2500 { // more than two batches, in more folders than are kept open
		lines := []int{0, 1, 5, 20, 3000}[rng.IntN(4)+i%101/100] // a few fill a worker's room for output
		files[fmt.Sprintf("%d/%d/f%d", rng.IntN(12), rng.IntN(12), i)] = strings.Repeat(fmt.Sprintln("word", rng.IntN(1000), "\nother"), lines)
	}
	dir := folder(t, files)
	for _, script := range []string{"grep -rn -A1 word .", "grep -rc 'd 7' . missing", "rg --heading -n 'd [1-5]'", "rg -l 99", "rg word | head -3", "grep -rq 'd 5' ."} {
		search := func(plain bool) *vsh.Result {
			return run(t, newShell(t, vsh.Config{Workspace: vfs.Dir(dir), Deterministic: plain}), "{ "+script+"; echo $?; } 2>&1 | cksum")
		}
		assert.Equal(t, search(true).Stdout, search(false).Stdout, script)
	}
}

// A search takes a short read for the end of a file, except where a block ends.
func TestSearchesReadToTheEndOfEveryFile(t *testing.T) {
	const lastLine = "\nneedle\n"
	files := map[string]string{}
	for _, boundary := range []int{512, 4096, 32 << 10, 64 << 10, 128 << 10, 256 << 10} {
		for size := boundary - 1; size <= boundary+1; size++ {
			files[fmt.Sprint("f", size)] = strings.Repeat("x", size-len(lastLine)) + lastLine
		}
	}
	sh := newShell(t, vsh.Config{Workspace: vfs.Dir(folder(t, files))})
	for _, search := range []string{"rg needle", "grep -r needle ."} {
		assert.Equal(t, fmt.Sprintln(len(files)), run(t, sh, search+" | wc -l").Stdout, search)
	}
}

func TestASearchLeavesSharedInputWhereItStopped(t *testing.T) {
	sh := newShell(t, vsh.Config{})
	for script, want := range map[string]string{
		`printf 'one\ntwo\n' >f; { grep one; cat; } <f`:     "one\n",
		`printf 'one\ntwo' >f; { rg one; cat; } <f`:         "one\n",
		`printf 'one\ntwo\n' >f; { grep -m1 one; cat; } <f`: "one\ntwo\n",
	} {
		assert.Equal(t, want, run(t, sh, script).Stdout, script)
	}
}

func TestRunawaySearchesAreStopped(t *testing.T) {
	for _, script := range []string{
		`echo a | sed ':a;G;h;ba'`, `echo a | sed 'G;D'`, `echo a | sed -e ':a;a x' -e ba`, `echo a > f; sed -n ':a;r f
ba' f`, `grep -a x /dev/zero`, `grep x /dev/zero`, `printf 'a%.0s' {1..60} | grep -P '^(a+)+\1(?=b)'`, `grep -E '((a{999}){999}){999}' /dev/null`,
		`yes | xargs true`, `rg -U 'a\n' /dev/zero`, `rg --files -g "$(printf '{a,b}%.0s' {1..40})"`, `find . -printf %999999999p`,
		`echo a | grep -P '(?R)'`, `echo a > f; yes ',t$' | ed -s f`, `echo a > f; yes 's/.*/&&/' | ed -s f`, `yes | ed -sl`, `shred -s 1T -n 99 /dev/null`,
	} {
		result := run(t, tightShell(t), script)
		assert.Equal(t, 137, result.ExitCode, "%s: %s", script, result.Stderr)
	}
}

// fuzzArguments runs a command on arguments that are separated by commas. It must end by itself or by a limit.
func fuzzArguments(f *testing.F, command string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		script := `mkdir -p d/e; printf 'ab c\n\né\377\nlast' | tee f > d/.g; ln -s d l; ` + command
		for argument := range strings.SplitSeq(strings.ReplaceAll(arguments, "\x00", ""), ",") {
			script += " " + quote.Single(argument)
		}
		require.Empty(t, run(t, tightShell(t), script+" < f").Panics)
	})
}

func FuzzSed(f *testing.F) {
	fuzzArguments(f, "sed", `-E,/a/I{s/(a)|[[:alpha:]/]/\U\1\x41&/2gp;y/ab/\n\\/}`, "-n,$!N;P;D;1~2l 3", "-e,1i\\,-e,x,-e,:a;ta;$a b\\tc", "-i.b,-s,0r f\nw o\nR f,f,d/.g", `-z,\%b%c\cA`)
}

func FuzzFind(f *testing.F) {
	fuzzArguments(f, "find", "-L,.,(,-iname,[a-f]*,-o,!,-type,d,),-printf,%-5p %T@ %#m %Y\\101\\n", "d/,-depth,-size,-2k,-perm,/u+r,-mmin,-1.5,-newermt,1970-01-02,-ls,-delete",
		"-regextype,egrep,-regex,.*e$,-prune,-execdir,echo,{},+")
}

func FuzzRipgrep(f *testing.F) {
	fuzzArguments(f, "rg", "-U,--vimgrep,-r,$1${x},-C1,(.)\\n,-g,{f},.", "--json,-wv,-M2,--hidden,a,d", "-Pob,(?<=a).*?,--crlf,--passthru")
}

func FuzzPrintf(f *testing.F) {
	fuzzArguments(f, "printf", `%-5s %#x %+.3e %b %q %c\n,a,255,1e3,\0101\c,a b`, `%*.*f\u00e9%(%F)T,9,2,'a,0`)
}

func FuzzDate(f *testing.F) {
	fuzzArguments(f, "date", "-d,2024-02-29T12:00:00.5+05:30 next friday -3 months,+%-10A %:::z %3N %G-%V", `-d,TZ="EST5EDT" 1 May 5pm,-Ins`, "-ud,@-1.5,-R")
}

func FuzzPatch(f *testing.F) {
	f.Add("--- f\n+++ f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n")
	f.Add("*** f\n--- f\n***************\n*** 1,2 ****\n  a\n! b\n--- 1,2 ----\n  a\n! c\n")
	f.Add("diff --git a/f b/g\nrename from f\nrename to g\n")
	f.Add("2c2\n< b\n---\n> c\n")
	f.Fuzz(func(t *testing.T, patch string) {
		const script = `cat > p; printf 'a\nb\n' > f; patch -f f p; patch -fR f p; patch -fp1 < p`
		require.Empty(t, run(t, tightShell(t), script, vsh.Stdin(strings.NewReader(patch))).Panics)
	})
}
