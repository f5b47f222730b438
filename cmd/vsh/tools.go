package main

import (
	"context"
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

	"github.com/spf13/pflag"

	"github.com/vsh/vsh/internal/app/packs"
	"github.com/vsh/vsh/wasm"
)

const toolsHelp = `Usage: vsh tools list                      show the tool packs that shells get
       vsh tools add SOURCE [--sha256 SUM]  check a pack and install it, replacing one of its name
       vsh tools compile                    compile the packs now, and not on their first use
       vsh tools remove NAME                uninstall a pack

A pack adds WASI modules as commands. The standard one has python3, node, npm, perl, make, sqlite3,
yq and gettext's tools. It comes with a release, in the folder vsh-tools beside the program; in
vsh's source, toolbox/build builds and installs it.

SOURCE is a folder, a .tar.gz or .zip file, or the URL of one, which needs --sha256. Packs are
installed in $VSH_TOOLS, or else in vsh/tools under the user's data folder.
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
				_, _ = fmt.Fprintf(out, "\rvsh: compiling %q, once: %d s", name, seconds)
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

func (p program) tools(ctx context.Context, args []string) int {
	f := pflag.NewFlagSet("vsh tools", pflag.ContinueOnError)
	f.SetOutput(io.Discard)
	checksum := f.String("sha256", "", "")
	err := f.Parse(args)
	folder := packs.UserFolder()
	action := fmt.Sprint(f.Arg(0), "/", f.NArg())
	switch {
	case errors.Is(err, pflag.ErrHelp):
		_, _ = io.WriteString(p.stdout, toolsHelp)
		return 0
	case err != nil, !slices.Contains([]string{"list/1", "add/2", "compile/1", "remove/2"}, action), f.Changed("sha256") && (action != "add/2" || *checksum == ""):
		return p.fail(2, errors.New("tools takes list, add SOURCE, compile or remove NAME\nTry 'vsh tools --help' for more information"))
	case action == "list/1":
		err = p.listPacks()
	case action == "compile/1":
		err = p.compileInstalled(ctx)
	case folder == "":
		err = errors.New("there is no home folder; set VSH_TOOLS")
	case action == "add/2":
		err = p.addPack(ctx, folder, f.Arg(1), *checksum)
	default:
		err = folder.Remove(f.Arg(1))
	}
	if err != nil {
		return p.fail(1, err)
	}
	return 0
}

func (p program) listPacks() error {
	installed, damaged := packs.Installed()
	for _, pack := range installed {
		describePack(p.stdout, pack)
	}
	return damaged
}

func (p program) addPack(ctx context.Context, folder packs.Folder, source, checksum string) error {
	pack, err := folder.AddFrom(ctx, source, checksum)
	if err != nil {
		return fmt.Errorf("%s was not installed: %w", source, err)
	}
	describePack(p.stdout, pack)
	if err := p.compile(ctx, pack); err != nil {
		p.note("the pack is installed, but was not compiled: %v", err)
	}
	return nil
}

func (p program) compileInstalled(ctx context.Context) error {
	installed, err := packs.Installed()
	for _, pack := range installed {
		err = errors.Join(err, p.compile(ctx, pack))
	}
	return err
}

// compile leaves a pack's code in the user's cache.
func (p program) compile(ctx context.Context, pack *wasm.Pack) error {
	runtime := p.newRuntime()
	return errors.Join(pack.Compile(ctx, runtime), runtime.Close())
}

// compilePythonSoon spares an agent's first python3 the wait, which can be longer than its client's patience.
// It lets the client's first requests go ahead.
func compilePythonSoon(ctx context.Context, s *settings) (cancel func() bool) {
	return time.AfterFunc(time.Second, func() {
		installed, _ := packs.Installed()
		for _, pack := range installed {
			if s.spec.Packs == nil && pack.Modules["python3"] != "" {
				_ = pack.Compile(ctx, s.modules, "python3") // its first use would report the fault
			}
		}
	}).Stop
}

func describePack(w io.Writer, pack *wasm.Pack) {
	_, _ = fmt.Fprintf(w, "%s %s: %s\n", pack.Name, pack.Version, strings.Join(slices.Sorted(maps.Keys(pack.Modules)), " "))
}
