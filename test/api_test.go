package vsh_test

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestAPIIsRecorded holds the exported names of Go and TypeScript, the program's flags, the routes
// and all JSON fields to api.txt, so that a change to any of them shows in a review.
func TestAPIIsRecorded(t *testing.T) {
	t.Chdir("..")
	current := typeScriptSurface(t)
	require.NoError(t, filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		name = filepath.ToSlash(name)
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") ||
			slices.ContainsFunc([]string{"examples/", "testdata/", "node_modules/", "toolbox/"}, func(dir string) bool { return strings.Contains(name, dir) }) {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, line := range surface(file, !strings.Contains(name, "internal/") && file.Name.Name != "main") {
			current = append(current, filepath.ToSlash(filepath.Dir(name))+": "+line)
		}
		return nil
	}))
	slices.Sort(current)
	checkGenerated(t, "api.txt", strings.Join(slices.Compact(current), "\n")+"\n")
}

func show(node ast.Node) string {
	ast.Inspect(node, func(n ast.Node) bool { // the names of parameters are no part of the API
		if function, ok := n.(*ast.FuncType); ok {
			for _, list := range []*ast.FieldList{function.Params, function.Results} {
				if list == nil {
					continue
				}
				var bare []*ast.Field
				for _, field := range list.List {
					bare = append(bare, slices.Repeat([]*ast.Field{{Type: field.Type}}, max(1, len(field.Names)))...)
				}
				list.List = bare
			}
		}
		return true
	})
	var text bytes.Buffer
	_ = printer.Fprint(&text, token.NewFileSet(), node)
	return strings.Join(strings.Fields(text.String()), " ")
}

func surface(file *ast.File, public bool) (lines []string) {
	add := func(exported bool, line string) {
		if exported {
			lines = append(lines, line)
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			name, owner := node.Name.Name, ""
			if node.Recv != nil {
				owner = strings.TrimPrefix(show(node.Recv.List[0].Type), "*") + "."
			}
			add(public && ast.IsExported(name) && ast.IsExported(owner+name), owner+name+" "+show(node.Type))
			return !public
		case *ast.ValueSpec:
			for _, name := range node.Names {
				add(public && name.IsExported(), name.Name)
			}
		case *ast.TypeSpec:
			fields, isStruct := node.Type.(*ast.StructType)
			if !isStruct {
				add(public && node.Name.IsExported(), "type "+node.Name.Name+" "+show(node.Type))
				break
			}
			for _, field := range fields.Fields.List {
				for _, name := range field.Names {
					add(public && node.Name.IsExported() && name.IsExported(), node.Name.Name+"."+name.Name+" "+show(field.Type))
				}
				if field.Tag != nil && strings.Contains(field.Tag.Value, `json:"`) {
					_, key, _ := strings.Cut(field.Tag.Value, `json:"`)
					add(key[0] != '-', "JSON "+key[:strings.IndexAny(key, `,"`)])
				}
			}
		case *ast.BasicLit:
			add(file.Name.Name == "server" && route.MatchString(node.Value), "route "+strings.Trim(node.Value, `"`))
		case *ast.CallExpr:
			add(file.Name.Name == "main" && flagName(node) != "", "flag --"+flagName(node))
		}
		return true
	})
	return lines
}

var route = regexp.MustCompile(`^"[A-Z]+ /\S*"$`)

func flagName(call *ast.CallExpr) string {
	function := show(call.Fun)
	if slices.Contains([]string{"f.text", "f.list", "f.toggle", "f.parsed", "limit"}, function) && len(call.Args) > 3 { // a setting, then its flag
		literal, _ := call.Args[1].(*ast.BasicLit)
		if literal == nil {
			return ""
		}
		return strings.Trim(literal.Value, `"`)
	}
	if len(call.Args) < 3 || !strings.Contains(function, "Var") && !strings.Contains(function, ".Func") && function != "duration" {
		return ""
	}
	for _, arg := range call.Args {
		if literal, ok := arg.(*ast.BasicLit); ok {
			return strings.Trim(literal.Value, `"`)
		}
	}
	return ""
}

var (
	typeScriptType   = regexp.MustCompile(`^export (?:interface|class|type) (\w+)(?: = (.*);)?`)
	typeScriptMember = regexp.MustCompile(`^  (?:readonly |(static) |async )*(\w+\??[:(].*?)(?:;| \{)$|^  \| (".*");?$`)
)

// typeScriptSurface lists what the npm package exports, with the members of its types.
func typeScriptSurface(t *testing.T) (lines []string) {
	for _, name := range []string{"index", "error", "files", "shell", "tools", "types"} {
		text, err := os.ReadFile("js/src/" + name + ".ts")
		require.NoError(t, err)
		owner := ""
		for line := range strings.SplitSeq(string(text), "\n") {
			if names, ok := strings.CutPrefix(line, "export { "); ok {
				names, _, _ = strings.Cut(names, " }")
				for name := range strings.SplitSeq(names, ", ") {
					lines = append(lines, "npm: export "+name)
				}
			} else if m := typeScriptType.FindStringSubmatch(line); m != nil {
				owner = m[1]
				lines = append(lines, strings.TrimSpace("npm: type "+owner+" "+m[2]))
			} else if line == "}" {
				owner = ""
			} else if m := typeScriptMember.FindStringSubmatch(line); m != nil && owner != "" && !strings.HasPrefix(m[2], "constructor") {
				lines = append(lines, "npm: "+strings.TrimSpace(m[1]+" "+owner)+"."+m[2]+m[3])
			}
		}
	}
	return lines
}
