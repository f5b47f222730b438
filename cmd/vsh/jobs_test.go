package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACommitWaitsForJobs(t *testing.T) {
	dir := workspace(t)
	assert.Equal(t, outcome{}, invoke(t, nil, "-w", dir, "--commit", "-c", "(sleep 0.1; touch slow) &"))
	assert.FileExists(t, dir+"/slow")

	got := invoke(t, nil, "-w", dir, "--commit", "--timeout", "200ms", "-c", "(echo half; sleep 99; echo rest) > cut &")
	assert.Equal(t, 124, got.status)
	assert.Contains(t, got.stderr, "had to be ended")
	assert.NoFileExists(t, dir+"/cut")
}
