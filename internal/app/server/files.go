package server

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/afero"

	"github.com/vsh/vsh/policy"
)

// uploadLimit leaves room for the names and headers of an archive that fills a shell.
func (c *call) uploadLimit() int64 { return int64(c.tenant.limits.Disk + c.tenant.limits.Disk/4) }

func notRegular(name string) error {
	return fail(http.StatusConflict, "conflict", "%.300s: not a regular file", name)
}

func (c *call) readFile() error {
	h, err := c.view()
	if err != nil {
		return err
	}
	name := cmp.Or(c.r.PathValue("path"), ".")
	file, err := h.sh.FS().Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	switch info, err := file.Stat(); {
	case err != nil:
		return err
	case info.IsDir():
		return c.listFolder(file)
	case !info.Mode().IsRegular():
		return notRegular(name)
	default:
		c.Header().Set("Content-Type", "application/octet-stream")
		c.Header().Set("Content-Length", strconv.FormatInt(info.Size(), 10))
		if c.WriteHeader(http.StatusOK); c.r.Method != http.MethodHead {
			_, err = io.CopyN(c, file, info.Size())
		}
		return err
	}
}

func (c *call) listFolder(folder afero.File) error {
	type entry struct {
		Name     string    `json:"name"`
		Type     string    `json:"type"`
		Size     int64     `json:"size"`
		Modified time.Time `json:"modified"`
	}
	infos, err := folder.Readdir(-1)
	if err != nil {
		return err
	}
	entries, types := []entry{}, map[fs.FileMode]string{0: "file", fs.ModeDir: "folder", fs.ModeSymlink: "symlink"}
	for _, info := range infos {
		entries = append(entries, entry{info.Name(), cmp.Or(types[info.Mode().Type()], "other"), info.Size(), info.ModTime()})
	}
	return c.answer(http.StatusOK, map[string][]entry{"entries": entries})
}

func (c *call) writeFile() error {
	b, err := c.body(int64(c.tenant.limits.Disk))
	if err != nil {
		return err
	}
	return c.change(func(h *hold) ([]policy.Effect, error) {
		effect, err := h.put(cmp.Or(c.r.PathValue("path"), "."), b)
		return []policy.Effect{effect}, err
	})
}

// put writes a regular file, and makes the folders above it.
func (h *hold) put(name string, content io.Reader) (effect policy.Effect, err error) {
	files := h.sh.FS()
	effect = policy.Effect{Operation: "modified", Path: name}
	info, err := files.Stat(name)
	if errors.Is(err, syscall.ENOENT) {
		effect.Operation, err = "created", files.MkdirAll(path.Dir(name), 0o755)
	} else if err == nil && !info.Mode().IsRegular() {
		err = notRegular(name)
	}
	if err != nil {
		return effect, err
	}
	file, err := files.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return effect, err
	}
	h.touched = true
	sum := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, sum), content)
	effect.AfterHash, effect.BytesAfter = hex.EncodeToString(sum.Sum(nil)), &size
	return effect, cmp.Or(err, file.Close())
}

func (c *call) deleteFile() error {
	name := cmp.Or(c.r.PathValue("path"), ".")
	return c.change(func(h *hold) ([]policy.Effect, error) {
		return []policy.Effect{{Operation: "deleted", Path: name}}, h.sh.FS().Remove(name)
	})
}
