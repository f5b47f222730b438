package binding

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"

	"github.com/spf13/afero"
)

// serveFiles answers the methods that a shell and a process share, under the rules of scripts.
func serveFiles(c *Call, files afero.Fs) (any, error) {
	var params struct{ Path string }
	if err := c.decode(&params); err != nil {
		return nil, err
	}
	switch c.Method {
	case "readFile":
		return afero.ReadFile(files, params.Path)
	case "writeFile":
		if err := files.MkdirAll(path.Dir(params.Path), 0o755); err != nil {
			return nil, err
		}
		return nil, afero.WriteFile(files, params.Path, c.Data, 0o644)
	case "remove":
		return nil, files.Remove(params.Path)
	case "removeAll":
		return nil, files.RemoveAll(params.Path)
	case "readDir":
		return listFolder(files, params.Path)
	}
	return nil, fmt.Errorf("there is no method %q", c.Method)
}

func listFolder(files afero.Fs, name string) ([]any, error) {
	types := map[fs.FileMode]string{0: "file", fs.ModeDir: "folder", fs.ModeSymlink: "symlink"}
	infos, err := afero.ReadDir(files, name)
	list := []any{}
	for _, info := range infos {
		kind := cmp.Or(types[info.Mode().Type()], "other")
		list = append(list, map[string]any{"name": info.Name(), "type": kind, "size": info.Size(), "modified": info.ModTime()})
	}
	return list, err
}
