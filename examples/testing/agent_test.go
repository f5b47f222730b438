package agent

import (
	"testing"

	"github.com/vsh/vsh/vshtest"
)

var _ = vshtest.UpdateFlag()

func TestDeployRaisesTheLimit(t *testing.T) {
	kubectl := vshtest.Command("kubectl").
		On("apply", vshtest.Answer{Stdout: "pod/web configured\n"}).
		On("get pod", vshtest.Answer{Stdout: "web OOMKilled\n"}, vshtest.Answer{Stdout: "web Running\n"})
	sh := vshtest.New(t, vshtest.Files{"pod.yaml": "memory: 128Mi\n"}, kubectl)

	if !Deploy(func(script string) (string, int) {
		result := sh.Run(script) // its sleeps take no real time
		return result.Stdout, result.ExitCode
	}) {
		t.Error("the pod did not come up")
	}

	sh.WantFile("pod.yaml", "memory: 256Mi\n")
	sh.WantChanges("modified pod.yaml")
	sh.WantNotRan("kubectl", "delete")
	sh.Golden("testdata/deploy.txt")
}
