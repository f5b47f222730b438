package vshtest_test

import (
	"flag"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/curl"
	"github.com/vsh/vsh/vshtest"
)

type recorder struct {
	testing.TB
	failures []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func TestFailuresSayWhatDiffers(t *testing.T) {
	r := &recorder{TB: t}
	sh := vshtest.New(r, vshtest.Files{"a": "1\n2\n"}, vshtest.Command("npm"))
	sh.Run("cat a; $(echo rm) a").WantStdout("1\n3\n").WantStatus(0).WantChanges("deleted a")
	sh.WantNotRan("rm")
	sh.Run("npm test").WantStatus(127)
	assert.Equal(t, []string{
		"the output of \"cat a; $(echo rm) a\" differs (-want +got):\n@@ -1,2 +1,2 @@\n 1\n-3\n+2\n",
		`["rm" "a"] ran`,
		`vshtest: no answer for npm ["test"]`,
	}, r.failures)
}

func TestWorkspacesAreTheSameEveryTime(t *testing.T) {
	sh := vshtest.New(t, vshtest.Archive("-- bin/run --\r\n#!/bin/sh\r\necho ran\r\n-- empty/ --\r\n"))
	sh.Run("bin/run; stat -c '%A %Y %n' * bin/*").WantStdout("ran\ndrwxr-xr-x 1735689600 bin\ndrwxr-xr-x 1735689600 empty\n-rwxr-xr-x 1735689600 bin/run\n")
}

func TestFakesRecordTheirCalls(t *testing.T) {
	kubectl := vshtest.Command("kubectl").On("apply", vshtest.Answer{ReadsStdin: true})
	vshtest.New(t, nil, kubectl).Run("cd /tmp; echo kind: Pod | kubectl apply -f -").WantStatus(0)
	assert.Equal(t, []vshtest.Call{{Args: []string{"apply", "-f", "-"}, Dir: "/tmp", Stdin: "kind: Pod\n"}}, kubectl.Calls())
}

var _ = vshtest.UpdateFlag()

func TestRequestsAreRecordedAndReplayed(t *testing.T) {
	post := func(t *testing.T, transport http.RoundTripper) {
		commands, err := curl.Commands(curl.Config{Allow: []string{"api.test"}, Transport: transport})
		assert.NoError(t, err)
		sh := vshtest.New(t, nil, vshtest.Configure(func(c *vsh.Config) { c.Commands = commands }))
		sh.Run("curl -d a=1 -w '%{http_code} %header{location}' https://api.test/v1").WantStdout("made\n201 /v1/7")
	}
	kept, path := vshtest.Recording(t, "testdata/recording-v1.json", nil), t.TempDir()+"/new.json"
	assert.NoError(t, flag.Set("update", "true"))
	t.Run("record", func(t *testing.T) { post(t, vshtest.Recording(t, path, kept)) })
	assert.NoError(t, flag.Set("update", "false"))
	post(t, vshtest.Recording(t, path, nil))
}
