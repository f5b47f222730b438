// Package agent is a small agent loop, here to show how one is tested with vshtest.
package agent

import "strings"

// A Shell runs a script, and returns its output and status.
type Shell func(script string) (output string, status int)

// Deploy applies the manifest, raises its memory limit for as long as the pod is killed for lack
// of memory, and reports whether the pod came up.
func Deploy(run Shell) bool {
	for range 3 {
		output, status := run("kubectl apply -f pod.yaml && sleep 30 && kubectl get pod web")
		if status != 0 || !strings.Contains(output, "OOMKilled") {
			return status == 0
		}
		run(`manifest=$(<pod.yaml); [[ $manifest =~ ([0-9]+)Mi ]]
echo "${manifest/$BASH_REMATCH/$((BASH_REMATCH[1] * 2))Mi}" > pod.yaml`)
	}
	return false
}
