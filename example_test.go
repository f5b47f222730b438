package vsh_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/spf13/afero"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	folder := afero.NewMemMapFs() // or vfs.Dir("/srv/repo")
	_ = afero.WriteFile(folder, "notes", []byte("colour\n"), 0o644)
	_ = afero.WriteFile(folder, ".env", []byte("KEY=1\n"), 0o644)
	sh := must(vsh.New(vsh.Config{Workspace: folder, Ignore: []string{".env"}}))
	defer func() { _ = sh.Close() }()

	result := must(sh.Run(context.Background(), `sed -i s/colour/color/ notes; cat $(echo .env)`))
	fmt.Print(result.Stderr)
	fmt.Println(result.ExitCode, result.Changes[0].Kind, result.Changes[0].Path)

	must(sh.Commit())
	fmt.Printf("%s", must(afero.ReadFile(folder, "notes")))
	// Output:
	// cat: .env: Permission denied
	// 1 modified notes
	// color
}

func ExampleShell_Run_limits() {
	sh := must(vsh.New(vsh.Config{Limits: vsh.Limits{Memory: 8 << 20}}))
	defer func() { _ = sh.Close() }()
	for _, script := range []string{`s=x; while :; do s+=$s; done`, `unset s; f() { f; }; f`} {
		result := must(sh.Run(context.Background(), script))
		fmt.Println(result.ExitCode, result.Limit)
	}
	fmt.Println(must(sh.Run(context.Background(), `sleep 100`, vsh.Timeout(time.Millisecond))).ExitCode)
	// Output:
	// 137 memory
	// 137 depth
	// 124
}

func ExampleShell_Fork() {
	sh := must(vsh.New(vsh.Config{}))
	defer func() { _ = sh.Close() }()
	must(sh.Run(context.Background(), `echo shared > file`))

	fork := must(sh.Fork())
	defer func() { _ = fork.Close() }()
	must(fork.Run(context.Background(), `echo more >> file; wc -l file`, vsh.Stdout(os.Stdout)))
	must(sh.Run(context.Background(), `wc -l file`, vsh.Stdout(os.Stdout)))
	// Output:
	// 2 file
	// 1 file
}

func ExampleLoad() {
	sh := must(vsh.New(vsh.Config{}))
	defer func() { _ = sh.Close() }()
	must(sh.Run(context.Background(), `mkdir src; cd src; greet() { echo "hello from $PWD"; }`))
	var saved bytes.Buffer
	must(sh.Save(&saved))

	later := must(vsh.Load(&saved, vsh.Config{}))
	defer func() { _ = later.Close() }()
	fmt.Print(must(later.Run(context.Background(), `greet`)).Stdout)
	// Output: hello from /workspace/src
}

func ExampleConfig_policy() {
	sh := must(vsh.New(vsh.Config{Policy: must(policy.New(policy.Rules{Block: []string{"rm -r"}}))}))
	defer func() { _ = sh.Close() }()
	result := must(sh.Run(context.Background(), `mkdir d; echo d | xargs $(echo rm) -r`))
	fmt.Println(result.ExitCode, result.Refusal.Command, len(sh.Changes()))
	// Output: 126 rm -r d 0
}
