// Command wasi gives a shell a WASI module as one of its commands.
//
//	GOOS=wasip1 GOARCH=wasm go build -o rot13.wasm ./examples/wasi/rot13
//	go run ./examples/wasi rot13.wasm
package main

import (
	"context"
	"io"
	"log"
	"os"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/wasm"
)

const script = `
echo Hello > plain
rot13 plain secret && cat secret
rot13 .env leak
`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: wasi MODULE")
	}
	module, err := os.ReadFile(os.Args[1])
	if err == nil {
		err = run(module, os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(module []byte, out io.Writer) error {
	runtime := wasm.New(wasm.Config{})
	defer func() { _ = runtime.Close() }()
	sh, err := vsh.New(vsh.Config{
		Ignore:   []string{".env"},
		Commands: map[string]proc.Command{"rot13": runtime.Command(module)},
		Loaders:  []proc.Loader{runtime}, // lets scripts run modules of their own, by path
	})
	if err != nil {
		return err
	}
	defer func() { _ = sh.Close() }()
	_, err = sh.Run(context.Background(), script, vsh.Stdout(out), vsh.Merged(), vsh.Timeout(-1))
	return err
}
