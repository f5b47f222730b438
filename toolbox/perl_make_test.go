package toolbox_test

import (
	"strings"
	"testing"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

func TestRulesHoldInPerlAndMake(t *testing.T) {
	workspace := afero.NewMemMapFs()
	require.NoError(t, afero.WriteFile(workspace, "file", []byte("word = secret\n"), 0o644))
	for name, c := range map[string]struct{ read, write string }{
		"perl":          {`perl -pe 1 file`, `perl -e 'open F, ">file"; print F "x"'`},
		"perl in place": {`perl -i -ne 'print; print STDOUT' file`, `perl -pi -e s/word/x/ file`},
		"perl's child":  {"perl -e 'print `cat file`'", `perl -e 'system "echo > file"'`},
		"make":          {`make -f file --eval 'all: ; @echo $(word)'`, `make --eval '$(file >file,x)'`},
		"make's recipe": {`make --eval 'all: ; @cat file'`, `make --eval 'all: ; echo > file'`},
	} {
		t.Run(name, func(t *testing.T) {
			under := func(config vsh.Config, script string) *vsh.Result {
				config.Workspace = workspace
				return run(t, newShell(t, config), script, vsh.Merged())
			}
			assert.Contains(t, under(vsh.Config{}, "echo 'word = fresh' > file; "+c.read).Stdout, "fresh")
			assert.NotContains(t, under(vsh.Config{Ignore: []string{"file"}}, c.read).Stdout, "secret")
			assert.Equal(t, []vfs.Change{{Path: "file", Kind: vfs.Modified}}, under(vsh.Config{}, c.write).Changes)
			assert.Empty(t, under(vsh.Config{ReadOnly: true}, c.write).Changes)
			assert.Empty(t, under(vsh.Config{Ignore: []string{"file"}}, c.write).Changes)
		})
	}
}

func TestRefusedEditInPlaceLosesNothing(t *testing.T) {
	for message, config := range map[string]vsh.Config{
		"Read-only file system":   {ReadOnly: true},
		"Can't rename":            {Ignore: []string{"*.bak"}},
		"No space left on device": {Limits: vsh.Limits{Disk: 100 << 10}},
	} {
		config.Workspace = afero.NewMemMapFs()
		require.NoError(t, afero.WriteFile(config.Workspace, "file", []byte("old\n"), 0o644))
		result := run(t, newShell(t, config), `perl -pi.bak -e '$_ x= 100_000' file; cat file`)
		assert.Contains(t, result.Stderr, message)
		assert.Equal(t, "old\n", result.Stdout, message)
		assert.Empty(t, result.Changes, message)
	}
}

func TestPolicyHoldsInPerlAndMake(t *testing.T) {
	rules, err := policy.New(policy.Rules{Block: []string{"rm"}})
	require.NoError(t, err)
	for _, script := range []string{
		`perl -e 'system "rm", "file"'`,
		`perl -e 'open my $f, "true; rm file |"; close $f'`,
		`perl -e 'exec "rm file"'`,
		`make --eval 'all: ; rm file'`,
		`make --eval 'x := $(shell true; rm file)'`,
	} {
		sh := newShell(t, vsh.Config{Policy: rules})
		run(t, sh, "touch file")
		assert.Contains(t, run(t, sh, script).Stderr, "policy refused", script)
		assert.Equal(t, "file\n", run(t, sh, "ls").Stdout, script)
	}
}

func TestPerlAndMakeRunAway(t *testing.T) {
	for script, limit := range map[string]string{
		`perl -e '1 while 1'`:                                 "steps",
		`perl -e 'eval { die } while 1'`:                      "steps",
		`perl -e '("a" x 40) =~ /^(a*)*(a*)*\1\2[bc]/'`:       "steps",
		`perl -e '$text = "a" x 200e6'`:                       "memory",
		`perl -e 'sub f { f("a" x 1000 . @_) } f'`:            "memory",
		`perl -e 'open $pipes[$_], "|-", "cat" for 1..20'`:    "processes",
		`echo 'all: ; $(MAKE)' > Makefile; make`:              "memory",
		`make -j --eval "$(echo {1..20}): ; sleep 9" {1..20}`: "processes",
	} {
		sh := newShell(t, vsh.Config{Limits: vsh.Limits{Memory: 80 << 20, Steps: 2e7, Processes: 15}})
		assert.Equal(t, limit, run(t, sh, script).Limit, script)
		assert.Equal(t, "1\n", run(t, sh, "perl -le 'print 1'").Stdout)
	}
}

func TestEndlessRecursionInCEndsOnlyItsProgram(t *testing.T) {
	for _, script := range []string{
		`perl -e 'use overload q("") => sub { "$_[0]" }; print bless []'`,
		`make --eval 'f = $$(eval $$(f))' --eval '$(eval $(f))'`,
	} {
		assert.Equal(t, "134\n", run(t, newShell(t, vsh.Config{}), script+"; echo $?").Stdout, script)
	}
}

func TestPerlAndMakeReportWhatIsMissing(t *testing.T) {
	result := run(t, newShell(t, vsh.Config{}), `make --eval 'all: ; cc main.c'; perl -e fork`)
	assert.Equal(t, []string{"cc", "perl fork"}, result.Unsupported)
}

func TestPerlIsDeterministic(t *testing.T) {
	output := func(seed uint64) string {
		return run(t, newShell(t, vsh.Config{Deterministic: true, Seed: seed}), `perl -E 'say rand, time, keys %{{"a" .. "z"}}'`).Stdout
	}
	assert.Equal(t, output(1), output(1))
	assert.NotEqual(t, output(1), output(2))
}

// TestPerlSuites runs those of Perl's own tests that lean on the port: jumps, commands, files, numbers and patterns.
func TestPerlSuites(t *testing.T) {
	const suites = `op/die op/die_exit op/die_unwind op/try op/defer op/runlevel op/sort op/tie op/goto op/blocks op/require_errors comp/fold
		op/exec io/openpid io/inplace io/iofile io/fs run/switches
		op/64bitint op/numconvert op/pack op/sprintf2 op/time re/regexp re/subst re/reg_eval_scope`
	sh := newShell(t, vsh.Config{Workspace: vfs.Dir(built("perlsource"))})
	run(t, sh, `cp -r t /tmp; cd /tmp/t; ln -s /usr/share/perl/5.40 ../lib; ln -s /usr/bin/perl .`)
	for suite := range strings.FieldsSeq(suites) {
		result := run(t, sh, "prove --exec perl "+suite+".t", vsh.Merged())
		assert.Contains(t, result.Stdout, "Result: PASS", suite)
	}
}
