package vsh_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
)

func TestOtherPathsLeadToTheWorkspace(t *testing.T) {
	for _, other := range []string{"/Users/ann/shop", "/tmp/x/shop", "/home/user/shop", "/usr/src/app"} {
		sh, err := vsh.New(vsh.Config{OtherPaths: []string{other, "/", "/tmp", "/etc"}, Ignore: []string{"*.key"}})
		require.NoError(t, err)
		result, err := sh.Run(t.Context(), `mkdir $P/src; echo 1 > $P/src/a; find $P -type f; stat -c %F $P; cd $P/src; pwd; pwd -P
			(echo 2 > $P/id.key) 2> /dev/null || echo refused; find / -name a; ls /etc/passwd`, vsh.Env("P="+other))
		require.NoError(t, err)
		require.Equal(t, other+"/src/a\ndirectory\n"+other+"/src\n/workspace/src\nrefused\n/workspace/src/a\n/etc/passwd\n", result.Stdout, result.Stderr)
		require.Equal(t, "src/a", result.Changes[len(result.Changes)-1].Path)
		require.NoError(t, sh.Close())
	}
}
