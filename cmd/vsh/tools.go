package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vsh/vsh/internal/app/packs"
	"github.com/vsh/vsh/wasm"
)

const toolsHelp = `Usage: vsh tools list           show the installed tool packs
       vsh tools add DIR        check the pack in DIR and install it, replacing one of its name
       vsh tools remove NAME    uninstall a pack

A pack adds WASI modules as commands. toolbox/build, in vsh's source, builds and installs
the standard one: python3, node, sqlite3 and yq. Packs are kept in $VSH_TOOLS, or else in
vsh/tools under the user's data folder.
`

// newRuntime returns a runtime for WASI modules that tells a person why a tool's first use is slow.
func (p program) newRuntime() *wasm.Runtime {
	config := packs.RuntimeConfig()
	if terminal, ok := p.stderr.(*os.File); ok {
		config.OnCompile = func(name string) func() { return showCompiling(terminal, name) }
	}
	return wasm.New(config)
}

// showCompiling counts the seconds of a slow compilation on a terminal, until stop is called.
func showCompiling(out *os.File, name string) (stop func()) {
	if info, err := out.Stat(); err != nil || info.Mode()&fs.ModeCharDevice == 0 {
		return func() {}
	}
	var shown sync.WaitGroup
	done, ticks := make(chan struct{}), time.Tick(time.Second)
	shown.Go(func() {
		for seconds := 1; ; seconds++ {
			select {
			case <-ticks:
				_, _ = fmt.Fprintf(out, "\rvsh: compiling %q for its first use: %d s", name, seconds)
			case <-done:
				if seconds > 1 {
					_, _ = io.WriteString(out, "\r\x1b[K")
				}
				return
			}
		}
	})
	return func() {
		close(done)
		shown.Wait()
	}
}

func (p program) tools(args []string) int {
	var err error
	switch folder := packs.UserFolder(); {
	case slices.Contains(args, "--help"), slices.Contains(args, "-h"):
		_, _ = io.WriteString(p.stdout, toolsHelp)
	case folder == "":
		err = errors.New("there is no home folder; set VSH_TOOLS")
	case len(args) == 1 && args[0] == "list":
		var installed []*wasm.Pack
		installed, err = packs.Installed()
		for _, pack := range installed {
			describePack(p.stdout, pack)
		}
	case len(args) == 2 && args[0] == "add":
		var pack *wasm.Pack
		if pack, err = folder.Add(args[1]); err != nil {
			return p.fail(1, fmt.Errorf("%s was not installed: %w", args[1], err))
		}
		describePack(p.stdout, pack)
	case len(args) == 2 && args[0] == "remove":
		err = folder.Remove(args[1])
	default:
		return p.fail(2, errors.New("tools takes list, add DIR or remove NAME\nTry 'vsh tools --help' for more information"))
	}
	if err != nil {
		return p.fail(1, err)
	}
	return 0
}

func describePack(w io.Writer, pack *wasm.Pack) {
	_, _ = fmt.Fprintf(w, "%s %s: %s\n", pack.Name, pack.Version, strings.Join(slices.Sorted(maps.Keys(pack.Modules)), " "))
}
