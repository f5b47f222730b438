// Embed runs a script over a folder, and shows what it would change. The folder stays as it is.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

func main() {
	if err := preview(os.Stdout, "."); err != nil {
		log.Fatal(err)
	}
}

func preview(w io.Writer, dir string) error {
	sh, err := vsh.New(vsh.Config{
		Workspace: vfs.Dir(dir),
		Ignore:    []string{".env", "*.key"},
		Limits:    vsh.Limits{Timeout: 30 * time.Second},
	})
	if err != nil {
		return err
	}
	defer func() { _ = sh.Close() }()

	result, err := sh.Run(context.Background(), `grep -rl colour . | xargs -r sed -i s/colour/color/g`)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "status %d, %d file(s) changed\n", result.ExitCode, len(result.Changes)); err != nil {
		return err
	}
	_, err = sh.Diff(w) // sh.Commit() would write them
	return err
}
