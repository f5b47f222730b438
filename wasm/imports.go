package wasm

import (
	"fmt"
	"sync"

	"github.com/vsh/vsh/wasm/internal/instrument"
)

// WASI is implemented here, on package proc, because wazero's own has no errno for a full disk
// or a closed pipe, no working folder, and waits that the shell's scheduler cannot see.
const wasiModule = "wasi_snapshot_preview1"

type arguments []uint64

func (a arguments) u32(i int) uint32 { return uint32(a[i]) }
func (a arguments) int(i int) int    { return int(int32(a[i])) }

// A hostFunction's parameters are a letter each: i for 32 bits and I for 64.
type hostFunction struct {
	params string
	call   func(*guest, arguments) errno
}

// An importedFunction is a hostFunction that a module has asked for.
type importedFunction struct {
	name string
	hostFunction
}

func wasiFunctions() map[string]hostFunction {
	notSocket := func(g *guest, a arguments) errno { g.file(a.int(0)); return errNotSocket }
	nothingToDo := func(g *guest, a arguments) errno { g.file(a.int(0)); return success }
	return map[string]hostFunction{
		"args_get":                {"ii", func(g *guest, a arguments) errno { return g.putStrings(g.p.Args, a) }},
		"args_sizes_get":          {"ii", func(g *guest, a arguments) errno { return g.putSizes(g.p.Args, a) }},
		"environ_get":             {"ii", func(g *guest, a arguments) errno { return g.putStrings(g.env, a) }},
		"environ_sizes_get":       {"ii", func(g *guest, a arguments) errno { return g.putSizes(g.env, a) }},
		"clock_res_get":           {"ii", (*guest).clockResolution},
		"clock_time_get":          {"iIi", (*guest).clockTime},
		"fd_advise":               {"iIIi", nothingToDo},
		"fd_allocate":             {"iII", (*guest).allocate},
		"fd_close":                {"i", (*guest).closeFile},
		"fd_datasync":             {"i", nothingToDo},
		"fd_fdstat_get":           {"ii", (*guest).describe},
		"fd_fdstat_set_flags":     {"ii", (*guest).setFlags},
		"fd_fdstat_set_rights":    {"iII", func(*guest, arguments) errno { return errUnsupported }},
		"fd_filestat_get":         {"ii", (*guest).statFile},
		"fd_filestat_set_size":    {"iI", (*guest).truncate},
		"fd_filestat_set_times":   {"iIIi", (*guest).setFileTimes},
		"fd_pread":                {"iiiIi", (*guest).readAt},
		"fd_prestat_get":          {"ii", (*guest).preopenSize},
		"fd_prestat_dir_name":     {"iii", (*guest).preopenName},
		"fd_pwrite":               {"iiiIi", (*guest).writeAt},
		"fd_read":                 {"iiii", (*guest).read},
		"fd_readdir":              {"iiiIi", (*guest).readFolder},
		"fd_renumber":             {"ii", (*guest).renumber},
		"fd_seek":                 {"iIii", (*guest).seek},
		"fd_sync":                 {"i", nothingToDo},
		"fd_tell":                 {"ii", func(g *guest, a arguments) errno { return g.seek(arguments{a[0], 0, 1, a[1]}) }},
		"fd_write":                {"iiii", (*guest).write},
		"path_create_directory":   {"iii", (*guest).mkdir},
		"path_filestat_get":       {"iiiii", (*guest).statPath},
		"path_filestat_set_times": {"iiiiIIi", (*guest).setPathTimes},
		"path_link":               {"iiiiiii", (*guest).link},
		"path_open":               {"iiiiiIIii", (*guest).open},
		"path_readlink":           {"iiiiii", (*guest).readlink},
		"path_remove_directory":   {"iii", (*guest).rmdir},
		"path_rename":             {"iiiiii", (*guest).rename},
		"path_symlink":            {"iiiii", (*guest).symlink},
		"path_unlink_file":        {"iii", (*guest).unlink},
		"poll_oneoff":             {"iiii", (*guest).poll},
		"proc_exit":               {"i", (*guest).exit},
		"proc_raise":              {"i", func(*guest, arguments) errno { return errUnsupported }},
		"random_get":              {"ii", (*guest).random},
		"sched_yield":             {"", func(*guest, arguments) errno { return success }},
		"sock_accept":             {"iii", notSocket},
		"sock_recv":               {"iiiiii", notSocket},
		"sock_send":               {"iiiii", notSocket},
		"sock_shutdown":           {"ii", notSocket},
	}
}

// vshFunctions are what WASI lacks of POSIX. docs/wasi.md describes them.
func vshFunctions() map[string]hostFunction {
	return map[string]hostFunction{
		instrument.Refuel: {"i", (*guest).refuel},
		instrument.Retain: {"i", (*guest).retain},

		"access":      {"iiii", (*guest).access},
		"chdir":       {"iii", (*guest).chdir},
		"chmod":       {"iiii", (*guest).chmod},
		"create_mode": {"i", (*guest).setCreateMode},
		"dup":         {"iii", (*guest).dup},
		"getcwd":      {"ii", (*guest).getcwd},
		"getpid":      {"ii", (*guest).getpid},
		"kill":        {"ii", (*guest).kill},
		"linux":       {"iiiiiii", (*guest).linux},
		"lock":        {"iii", (*guest).lock},
		"pipe":        {"i", (*guest).pipe},
		"spawn":       {"iiiiiiiiiii", (*guest).spawn},
		"umask":       {"ii", (*guest).umask},
		"wait":        {"iiii", (*guest).wait},
		"zone":        {"iiii", (*guest).zone},
	}
}

var hostFunctions struct {
	once     sync.Once
	byModule map[string]map[string]hostFunction
}

func findImport(module, name string) (importedFunction, error) {
	hostFunctions.once.Do(func() {
		hostFunctions.byModule = map[string]map[string]hostFunction{wasiModule: wasiFunctions(), instrument.HostModule: vshFunctions()}
	})
	function, ok := hostFunctions.byModule[module][name]
	if !ok {
		return importedFunction{}, fmt.Errorf("it imports %q from %q, which is not WASI preview 1", name, module)
	}
	return importedFunction{name, function}, nil
}

// serve is the way from a guest into the host.
func (g *guest) serve(f importedFunction, a arguments) (result errno) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case errno:
			result = r
		default:
			panic(r)
		}
	}()
	if g.asWorker != nil {
		return g.asWorker.serve(f.name, a)
	}
	g.p.Meter.Work(2)
	return f.call(g, a)
}
