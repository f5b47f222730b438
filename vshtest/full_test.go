package vshtest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh/full"
	"github.com/vsh/vsh/vshtest"
)

func TestFullHasGitAndKeepsFakes(t *testing.T) {
	deploy := vshtest.Command("deploy").On("now", vshtest.Answer{Stdout: "deployed\n"})
	sh := vshtest.New(t, vshtest.Files{"a": "1\n", ".env": "KEY=1"}, deploy, vshtest.Full(full.Spec{Ignore: []string{".env"}}))
	sh.Run("git init -q; git add .; git status -s; deploy now").WantStdout("A  a\ndeployed\n")
	assert.Contains(t, sh.Transcript(), "~ created .git/index")
	assert.NotContains(t, sh.Transcript(), ".git/objects")
}
