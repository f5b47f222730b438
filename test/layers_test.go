package vsh_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/vsh/vsh"

// layers lists the packages from the top. A package may import those below it, and those of its own
// row. Go's rule for folders named internal keeps each engine to its family of commands.
var layers = [][]string{
	{"cmd", "js", "examples"},
	{"internal/app/server", "internal/app/prompt"},
	{"internal/app/mcp"},
	{"tool", "vshtest", "full", "internal/testing/enginetest", "internal/app"},
	{"."},
	{"builtins", "wasm", "internal/shell", "policy"},
	{"internal/text/linesort", "internal/text/testexpr", "internal/text/fileinfo", "internal/testing"},
	{"proc"},
	{"vfs"},
	{"internal/kernel", "internal/text"},
}

func layerOf(dir string) (level int, name string) {
	for i, layer := range layers {
		for _, candidate := range layer {
			if (dir == candidate || strings.HasPrefix(dir, candidate+"/")) && len(candidate) > len(name) {
				level, name = i, candidate
			}
		}
	}
	return level, name
}

// mayReachTheHost lists the only sources below the embedding API that may use the host's files,
// environment, programs, network, clock, randomness or goroutines.
var mayReachTheHost = []string{
	"builtins/curl/",
	"builtins/git/git.go", // these two only name the types of net/http, for the transport that git is given
	"builtins/git/smarthttp.go",
	"builtins/host/",
	"internal/kernel/hostgit/",
	"internal/kernel/chunks/spill",
	"internal/kernel/hostfile/",
	"internal/kernel/overlay/dir.go",
	"internal/kernel/overlay/host",
	"internal/kernel/sched/",
	"internal/testing/",
	"internal/text/datetime/zone.go",
	"policy/journal.go",
	"wasm/diskcache",
	"wasm/hugepages_linux.go",
	"wasm/memory_unix.go",
}

var reachesTheHost = regexp.MustCompile(`^(os\.[A-Z]\w*|(exec|net|http|unix|signal|user|crand|ioutil)\.\w+|` +
	`time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker|Tick|Local|LoadLocation)|rand\.(Int|Uint|Float|Read|Perm|Shuffle|Text)\w*|rand\.N)$`)

var harmless = regexp.MustCompile(`^os\.(O_|Err|Mode|File(Mode|Info)|PathError|LinkError)`)

func TestImportsPointDownAndFewFilesReachTheHost(t *testing.T) {
	t.Chdir("..")
	api, _ := layerOf(".")
	require.NoError(t, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if name = filepath.ToSlash(name); err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") ||
			strings.Contains(name, "testdata/") || strings.Contains(name, "node_modules/") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		require.NoError(t, err)
		level, layer := layerOf(path.Dir(name))
		for _, spec := range file.Imports {
			if dir, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
				otherLevel, other := layerOf(path.Join(".", dir))
				assert.True(t, otherLevel > level || other == layer || otherLevel == level && level != api+1, "%s imports %s", name, spec.Path.Value)
			}
		}
		if level < api || slices.ContainsFunc(mayReachTheHost, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return nil
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.GoStmt:
				t.Errorf("%s starts a goroutine outside the scheduler", name)
			case *ast.SelectorExpr:
				if pkg, ok := node.X.(*ast.Ident); ok && !slices.Contains(file.Unresolved, pkg) { //nolint:staticcheck // it tells a package from a variable without types
					break
				} else if ok && reachesTheHost.MatchString(pkg.Name+"."+node.Sel.Name) && !harmless.MatchString(pkg.Name+"."+node.Sel.Name) {
					t.Errorf("%s uses %s.%s", name, pkg.Name, node.Sel.Name)
				}
			}
			return true
		})
		return nil
	}))
}

func TestTheLibraryLinksNothingHeavy(t *testing.T) {
	t.Chdir("..")
	dependencies, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(dependencies), "mvdan.cc/sh")
	for _, heavy := range []string{"wazero", "go-git", "pgx", "modelcontextprotocol", "prometheus", "os/exec"} {
		assert.NotContains(t, string(dependencies), heavy)
	}
}
