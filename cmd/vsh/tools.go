package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/wasm"
)

const toolsHelp = `Usage: vsh tools list           show the installed tool packs
       vsh tools add DIR        check the pack in DIR and install it, replacing one of its name
       vsh tools remove NAME    uninstall a pack

A pack adds WASI modules as commands. toolbox/build, in vsh's source, builds and installs
the standard one: python3, node, sqlite3 and yq. Packs are kept in $VSH_TOOLS, or else in
vsh/tools under the user's data folder.
`

// A packFolder holds each installed pack under its name. It is empty for a user with no home.
type packFolder string

func installedPacks() packFolder {
	if dir := os.Getenv("VSH_TOOLS"); dir != "" {
		return packFolder(dir)
	}
	data := os.Getenv("XDG_DATA_HOME")
	if home, err := os.UserHomeDir(); data == "" && err == nil {
		data = filepath.Join(home, ".local", "share")
	}
	if runtime.GOOS == "windows" {
		data = cmp.Or(os.Getenv("LocalAppData"), data)
	}
	if data == "" {
		return ""
	}
	return packFolder(filepath.Join(data, "vsh", "tools"))
}

func (f packFolder) path(name string) string { return filepath.Join(string(f), name) }

func (f packFolder) names() (names []string) {
	entries, _ := os.ReadDir(string(f)) // no folder means no packs
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// open returns the packs that can be read, and says why the others cannot.
func (f packFolder) open() (packs []*wasm.Pack, damaged error) {
	for _, name := range f.names() {
		if pack, err := wasm.OpenPack(os.DirFS(f.path(name))); err != nil {
			damaged = errors.Join(damaged, fmt.Errorf("tool pack %s: %w; 'vsh tools remove %[1]s' removes it", name, err))
		} else {
			packs = append(packs, pack)
		}
	}
	return packs, damaged
}

// addWASI lets a configuration's shells run modules and the installed tools.
func addWASI(config *vsh.Config, stderr io.Writer) {
	var settings wasm.Config
	if dir, err := os.UserCacheDir(); err == nil {
		settings.CacheDir = filepath.Join(dir, "vsh", "wasm")
	}
	if terminal, ok := stderr.(*os.File); ok {
		settings.OnCompile = func(name string) func() { return showCompiling(terminal, name) }
	}
	modules := wasm.New(settings)
	config.Loaders = append(config.Loaders, modules)
	packs, damaged := installedPacks().open()
	if damaged != nil {
		_, _ = fmt.Fprintln(stderr, "vsh:", damaged)
	}
	for _, pack := range packs {
		commands := pack.Commands(modules)
		maps.Copy(commands, config.Commands)
		config.Commands, config.Mounts = commands, append(config.Mounts, pack.Mounts()...)
	}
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
	switch folder := installedPacks(); {
	case slices.Contains(args, "--help"), slices.Contains(args, "-h"):
		_, _ = io.WriteString(p.stdout, toolsHelp)
	case folder == "":
		err = errors.New("there is no home folder; set VSH_TOOLS")
	case len(args) == 1 && args[0] == "list":
		var packs []*wasm.Pack
		packs, err = folder.open()
		for _, pack := range packs {
			describePack(p.stdout, pack)
		}
	case len(args) == 2 && args[0] == "add":
		var pack *wasm.Pack
		if pack, err = folder.add(args[1]); err != nil {
			return p.fail(1, fmt.Errorf("%s was not installed: %w", args[1], err))
		}
		describePack(p.stdout, pack)
	case len(args) == 2 && args[0] == "remove" && slices.Contains(folder.names(), args[1]):
		err = os.RemoveAll(folder.path(args[1]))
	case len(args) == 2 && args[0] == "remove":
		err = fmt.Errorf("no pack named %q is installed", args[1])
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

func verifiedPack(dir string) (*wasm.Pack, error) {
	pack, err := wasm.OpenPack(os.DirFS(dir))
	if err != nil {
		return nil, err
	}
	return pack, pack.Verify()
}

// add puts a pack in place only once its copy has been checked too.
func (f packFolder) add(dir string) (*wasm.Pack, error) {
	pack, err := verifiedPack(dir)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(f.checkClashes(pack), os.MkdirAll(string(f), 0o755)); err != nil {
		return nil, err
	}
	staging, err := os.MkdirTemp(string(f), ".new")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	fresh, old, target := filepath.Join(staging, "new"), filepath.Join(staging, "old"), f.path(pack.Name)
	if err := os.CopyFS(fresh, os.DirFS(dir)); err != nil {
		return nil, err
	} else if _, err := verifiedPack(fresh); err != nil {
		return nil, err
	}
	if err := os.Rename(target, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := os.Rename(fresh, target); err != nil {
		_ = os.Rename(old, target) // there may be none
		return nil, err
	}
	return pack, nil
}

func (f packFolder) checkClashes(pack *wasm.Pack) error {
	others, _ := f.open()
	for _, other := range others {
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(pack.Modules)), maps.Keys(pack.Folders)) {
			if other.Name != pack.Name && cmp.Or(other.Modules[name], other.Folders[name]) != "" {
				return fmt.Errorf("the pack %s already provides %s", other.Name, name)
			}
		}
	}
	return nil
}
