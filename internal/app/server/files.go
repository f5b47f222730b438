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
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/afero"

	"github.com/vsh/vsh/internal/app/server/store"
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
		return c.listFolder(h.sh.FS(), name)
	case !info.Mode().IsRegular():
		return notRegular(name)
	default:
		if info.Size() > store.MaxInline {
			c.beginBulk()
		}
		c.Header().Set("Content-Type", "application/octet-stream")
		c.Header().Set("Content-Length", strconv.FormatInt(info.Size(), 10))
		if c.WriteHeader(http.StatusOK); c.r.Method != http.MethodHead {
			_, err = io.CopyN(c, file, info.Size())
		}
		return err
	}
}

// eachInFolder calls visit with all that a folder has, in order. Only their names are held meanwhile.
func (c *call) eachInFolder(files afero.Fs, dir string, visit func(fs.FileInfo) error) error {
	folder, err := files.Open(dir)
	if err != nil {
		return err
	}
	names, err := folder.Readdirnames(-1)
	if err := cmp.Or(err, folder.Close()); err != nil {
		return err
	}
	const perName = 64
	held := perName * int64(len(names))
	if err := c.charge(held); err != nil {
		return err
	}
	defer c.refund(held)
	slices.Sort(names)
	for _, name := range names {
		c.pace.step()
		info, _, err := files.(afero.Lstater).LstatIfPossible(strings.TrimSuffix(dir, "/") + "/" + name)
		if err != nil { // a job has just removed it
			continue
		}
		if err := cmp.Or(c.ctx.Err(), visit(info)); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) listFolder(files afero.Fs, dir string) error {
	type entry struct {
		Name     string    `json:"name"`
		Type     string    `json:"type"`
		Size     int64     `json:"size"`
		Modified time.Time `json:"modified"`
	}
	var listing struct {
		Entries []entry `json:"entries"`
	}
	c.beginBulk()
	types := map[fs.FileMode]string{0: "file", fs.ModeDir: "folder", fs.ModeSymlink: "symlink"}
	held := int64(0)
	err := c.eachInFolder(files, dir, func(info fs.FileInfo) error {
		name := strings.Clone(info.Name()) // or it might keep its whole path alive
		listing.Entries = append(listing.Entries, entry{name, cmp.Or(types[info.Mode().Type()], "other"), info.Size(), info.ModTime()})
		const perEntry = 128
		held += perEntry + int64(len(name))
		return c.charge(perEntry + int64(len(name)))
	})
	if err != nil {
		return err
	}
	c.refund(held) // the answer is charged for them again
	return c.answerAtLength(listing)
}

func (c *call) writeFile() error {
	b, err := c.body(int64(c.tenant.limits.Disk))
	if err != nil {
		return err
	}
	return c.change(func(h *hold) ([]policy.Effect, error) {
		if c.r.ContentLength < 0 || c.r.ContentLength > store.MaxInline {
			c.beginBulk()
		}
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
	size, err := io.Copy(io.MultiWriter(file, sum), pacedReader{content, h.c.pacer()})
	effect.AfterHash, effect.BytesAfter = hex.EncodeToString(sum.Sum(nil)), &size
	return effect, cmp.Or(err, file.Close())
}

func (c *call) deleteFile() error {
	name := cmp.Or(c.r.PathValue("path"), ".")
	return c.change(func(h *hold) ([]policy.Effect, error) {
		return []policy.Effect{{Operation: "deleted", Path: name}}, h.sh.FS().Remove(name)
	})
}
