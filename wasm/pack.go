package wasm

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/afero"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const (
	manifestName = "pack.json"
	sumsName     = "SHA256SUMS"
	packFormat   = 1
)

// A Pack is a set of tools: modules, with their support files and licences. Its fields are
// those of the manifest, pack.json. Paths are relative to that file.
type Pack struct {
	Format      int               `json:"format"`
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Description string            `json:"description"`
	Modules     map[string]string `json:"commands"` // by the name of the command
	Folders     map[string]string `json:"mounts"`   // by where scripts see them
	Licenses    []string          `json:"licenses"`

	files fs.FS
	sums  func() (map[string]digest, error)
	known knownFiles
}

// OpenPack reads the manifest at the top of files, and nothing else.
func OpenPack(files fs.FS) (*Pack, error) {
	data, err := readText(files, manifestName)
	if err != nil {
		return nil, err
	}
	pack := &Pack{files: files}
	pack.sums = sync.OnceValues(pack.readSums)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(pack); err == nil && decoder.More() {
		err = errors.New("there is text after the object")
	} else if err == nil || pack.Format > packFormat {
		err = pack.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", manifestName, err)
	}
	return pack, nil
}

func readText(files fs.FS, name string) ([]byte, error) {
	data, err := fs.ReadFile(files, name)
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}

func isPlainName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"._+-") == ""
}

func checkInside(name string) error {
	if !fs.ValidPath(name) || strings.ContainsAny(name, `\:`) {
		return fmt.Errorf("the path %q leaves the pack, or is not clean", name)
	}
	return nil
}

func (pack *Pack) validate() error {
	switch {
	case pack.Format != packFormat:
		return fmt.Errorf("the format is %d, and this vsh reads format %d", pack.Format, packFormat)
	case !isPlainName(pack.Version):
		return fmt.Errorf("%q cannot be a version", pack.Version)
	}
	for _, name := range append(slices.Collect(maps.Keys(pack.Modules)), pack.Name) {
		if !isPlainName(name) {
			return fmt.Errorf("%q cannot be the name of a pack or a command", name)
		}
	}
	for at := range pack.Folders {
		if path.Clean(at) != at || !slices.ContainsFunc([]string{"/usr/lib/", "/usr/share/", "/opt/"}, func(top string) bool { return strings.HasPrefix(at, top) }) {
			return fmt.Errorf("the mount point %q is not under /usr/lib, /usr/share or /opt", at)
		}
	}
	for _, name := range slices.AppendSeq(pack.namedFiles(), maps.Values(pack.Folders)) {
		if err := checkInside(name); err != nil {
			return err
		}
	}
	return nil
}

func (pack *Pack) namedFiles() []string {
	return slices.AppendSeq(slices.Clone(pack.Licenses), maps.Values(pack.Modules))
}

// readSums parses the output of sha256sum.
func (pack *Pack) readSums() (map[string]digest, error) {
	data, err := readText(pack.files, sumsName)
	if err != nil {
		return nil, err
	}
	const width = 2 * sha256.Size
	sums := map[string]digest{}
	for i, line := range strings.Split(string(data), "\n") {
		if line = strings.TrimSuffix(line, "\r"); line == "" || line[0] == '#' {
			continue
		}
		sum, err := hex.DecodeString(line[:min(width, len(line))])
		if err != nil || len(line) < width+3 || line[width] != ' ' {
			return nil, fmt.Errorf("%s: line %d is not a sum and a name", sumsName, i+1)
		}
		name := strings.TrimPrefix(line[width+2:], "./")
		if err := checkInside(name); err != nil {
			return nil, fmt.Errorf("%s: %w", sumsName, err)
		}
		sums[name] = digest(sum)
	}
	return sums, nil
}

// Verify checks that the pack holds only folders and ordinary files, that these are exactly those
// that SHA256SUMS lists, and that each has its sum.
func (pack *Pack) Verify() error {
	sums, err := pack.sums()
	if err != nil {
		return err
	}
	err = fs.WalkDir(pack.files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is not an ordinary file, so it could lead out of the pack", name)
		case name == sumsName:
			return nil
		}
		return pack.copyChecked(io.Discard, name)
	})
	if err != nil {
		return err
	}
	for _, name := range slices.AppendSeq(pack.namedFiles(), maps.Keys(sums)) {
		if info, err := fs.Stat(pack.files, name); err != nil || info.IsDir() {
			return fmt.Errorf("the file %s is missing", name)
		}
	}
	for _, name := range pack.Folders {
		if info, err := fs.Stat(pack.files, name); err != nil || !info.IsDir() {
			return fmt.Errorf("the folder %s is missing", name)
		}
	}
	return nil
}

func (pack *Pack) sum(name string) (digest, error) {
	sums, err := pack.sums()
	sum, listed := sums[name]
	if err == nil && !listed {
		err = fmt.Errorf("%s is not in %s", name, sumsName)
	}
	return sum, err
}

func (pack *Pack) copyChecked(w io.Writer, name string) error {
	want, err := pack.sum(name)
	if err != nil {
		return err
	}
	file, err := pack.files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, hash), file); err != nil {
		return err
	} else if digest(hash.Sum(nil)) != want {
		return fmt.Errorf("%s does not have the sum that %s gives", name, sumsName)
	}
	return nil
}

// Commands returns the pack's tools, for vsh.Config.Commands. Each module is read, checked
// against its sum and compiled when it is first run, unless the runtime has its code already.
func (pack *Pack) Commands(r *Runtime) map[string]proc.Command {
	commands := map[string]proc.Command{}
	for name, module := range pack.Modules {
		commands[name] = func(p *proc.Proc) error {
			from, err := pack.source(module)
			if err != nil {
				return cannotExecute(p, err)
			}
			return r.run(p, from)
		}
	}
	return commands
}

func (pack *Pack) source(module string) (source, error) {
	sum, err := pack.sum(module)
	return source{sum: sum, trusted: true, read: func() ([]byte, error) {
		var binary bytes.Buffer
		if info, err := fs.Stat(pack.files, module); err == nil {
			binary.Grow(int(min(info.Size(), maxModuleSize)))
		}
		err := pack.copyChecked(&binary, module)
		return binary.Bytes(), err
	}}, err
}

// Mounts returns the pack's support files, for vsh.Config.Mounts.
func (pack *Pack) Mounts() (mounts []vfs.Mount) {
	for _, at := range slices.Sorted(maps.Keys(pack.Folders)) {
		folder := packFolder{&pack.known, pack.files, pack.Folders[at]}
		mounts = append(mounts, vfs.Mount{Path: at, Source: afero.FromIOFS{FS: folder}, ReadOnly: true})
	}
	return mounts
}
