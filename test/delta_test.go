package vsh_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
)

type deltaShell struct {
	*vsh.Shell
	t    *testing.T
	last *vsh.Checkpoint
}

func newDeltaShell(t *testing.T, config vsh.Config) *deltaShell {
	sh, err := vsh.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sh.Close()) })
	return &deltaShell{Shell: sh, t: t}
}

func (s *deltaShell) output(script string, options ...vsh.RunOption) string {
	result, err := s.Run(s.t.Context(), script, options...)
	require.NoError(s.t, err)
	require.Empty(s.t, result.Panics)
	return result.Stdout
}

func (s *deltaShell) step(script string) (delta []byte) {
	s.output(script)
	delta, now, err := s.Delta(s.last)
	require.NoError(s.t, err)
	s.last = now
	return delta
}

func (s *deltaShell) describe() string {
	return s.output(`echo $? "$@"; pwd; umask; alias; trap; shopt -p nullglob; declare -f; declare -p a b c list map HOME IFS GIVEN
		df -B1 /workspace; find /workspace /tmp -mindepth 1 -printf '%p %y %m %n %i %s %l\n' \( -type f -printf '%T@\n' -exec md5sum {} + \)`,
		vsh.Isolated(), vsh.Merged()) + fmt.Sprint(s.Changes())
}

func TestDeltasRebuildTheShell(t *testing.T) {
	base := afero.NewMemMapFs()
	for _, name := range []string{"a", "b/a", "b/c"} {
		require.NoError(t, afero.WriteFile(base, name, []byte("base "+name), 0o644))
	}
	steps := []string{
		"echo $RANDOM >> P", "seq 30000 > P", "truncate -s $((RANDOM * 5)) P", "echo x 1<> P", "rm -r P", "mkdir -p P", "mv P Q", "cp -r P Q",
		"ln P Q", "ln -s P Q", "chmod 700 P", "cd P", "cd /workspace", "V=$RANDOM", "V+=x", "export V", "unset V", "declare -i V", "list+=($RANDOM)",
		"unset 'list[1]'", "declare -A map; map[$RANDOM]=V", "V() { echo P; }", "unset -f V", "alias V=P", "unalias -a", "trap 'echo P' USR1",
		"trap - USR1", "shopt -s nullglob", "umask 027", "set -- P Q", "unset HOME", "unset IFS", "IFS=:", "unset GIVEN", "false",
	}
	paths := []string{"a", "b", "c", "b/a", "b/c", "c/b", "/tmp/a"}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		config := vsh.Config{Workspace: base, Env: []string{"GIVEN=1"}, Deterministic: true, Seed: seed}
		leader, follower := newDeltaShell(t, config), newDeltaShell(t, config)
		for range 50 {
			var script []byte
			for _, c := range []byte(steps[random.IntN(len(steps))]) {
				switch {
				case c == 'P' || c == 'Q':
					script = append(script, paths[random.IntN(len(paths))]...)
				case c == 'V' && !slices.Contains(script, 'G'):
					script = append(script, "abc"[random.IntN(3)])
				default:
					script = append(script, c)
				}
			}
			require.NoError(t, follower.Apply(leader.step(string(script))), "%s", script)
		}
		whole, _, err := leader.Delta(nil)
		require.NoError(t, err)
		other := newDeltaShell(t, config)
		other.output("echo gone > gone; gone() { :; }; c=gone")
		require.NoError(t, other.Apply(whole))
		want := leader.describe()
		require.Equal(t, want, follower.describe())
		require.Equal(t, want, other.describe())
	}
}

func TestDeltaFollowsTheChange(t *testing.T) {
	sh := newDeltaShell(t, vsh.Config{})
	whole := sh.step("mkdir d; touch d/{1..2000}; seq 500000 > big; text=$(<big)")
	require.InEpsilon(t, len(whole), sh.last.Size(), 0.2)
	for _, script := range []string{"echo more >> big", "echo X 1<> big", "touch d/new", "mv d e", "x=1", "rm big"} {
		require.Less(t, len(sh.step(script)), 700, script)
	}
}

func TestApplyRefusesWhatDoesNotFit(t *testing.T) {
	leader, follower := newDeltaShell(t, vsh.Config{}), newDeltaShell(t, vsh.Config{})
	first, second, third := leader.step("echo 1 > f"), leader.step("echo 2 >> f; x=2"), leader.step("echo 3 >> f")
	require.NoError(t, follower.Apply(first))
	require.ErrorContains(t, follower.Apply(third), "does not follow")
	for i := range second {
		damaged := slices.Clone(second)
		damaged[i] ^= 1
		require.ErrorIs(t, follower.Apply(damaged), vsh.ErrBadState)
		require.ErrorIs(t, follower.Apply(second[:i]), vsh.ErrBadState)
	}
	require.Equal(t, "1\n\n", follower.output("cat f; echo $x"))
	_, _, err := follower.Delta(leader.last)
	require.ErrorContains(t, err, "not this shell's")
}
