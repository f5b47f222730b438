package server

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/afero"

	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

func (c *call) tarFolder() string { return cmp.Or(c.r.URL.Query().Get("path"), ".") }

func (c *call) readTar() error {
	h, err := c.review()
	if err != nil {
		return err
	}
	files, top := h.sh.FS(), c.tarFolder()
	// A first walk gives a proper answer for what cannot be read.
	if err := c.walk(files, top, "", func(*tar.Header) error { return nil }); err != nil {
		return err
	}
	c.Header().Set("Content-Type", "application/x-tar")
	buffered := bufio.NewWriterSize(c, piece)
	archive := tar.NewWriter(buffered)
	err = c.walk(files, top, "", func(header *tar.Header) error {
		if err := archive.WriteHeader(header); err != nil || header.Size == 0 {
			return err
		}
		file, err := files.Open(top + "/" + header.Name)
		if err != nil {
			return err
		}
		_, err = io.CopyN(archive, file, header.Size)
		return cmp.Or(err, file.Close())
	})
	if err != nil {
		return err
	}
	return cmp.Or(archive.Close(), buffered.Flush())
}

// walk calls visit with the header of all that is in top's folder dir, which is empty or ends with a slash.
func (c *call) walk(files afero.Fs, top, dir string, visit func(*tar.Header) error) error {
	return c.eachInFolder(files, top+"/"+dir, func(info fs.FileInfo) error {
		header, err := tarHeader(files, top, dir+info.Name(), info)
		if err != nil {
			return err
		}
		if err := visit(header); err != nil || !info.IsDir() {
			return err
		}
		return c.walk(files, top, header.Name, visit)
	})
}

func tarHeader(files afero.Fs, top, name string, info fs.FileInfo) (header *tar.Header, err error) {
	header = &tar.Header{Name: name, Mode: int64(vfs.UnixMode(info.Mode())), ModTime: info.ModTime().Truncate(1e9), Uid: vfs.UID, Gid: vfs.UID}
	switch info.Mode().Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
		header.Name += "/"
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = files.(afero.LinkReader).ReadlinkIfPossible(top + "/" + name)
	case 0:
		header.Typeflag = tar.TypeReg
		header.Size = info.Size()
		if info.Mode()&0o400 == 0 {
			err = &fs.PathError{Path: name, Err: syscall.EACCES}
		}
	case fs.ModeNamedPipe:
		header.Typeflag = tar.TypeFifo
	default:
		err = notRegular(name)
	}
	return header, err
}

func (c *call) writeTar() error {
	b, err := c.body(c.uploadLimit())
	if err != nil {
		return err
	}
	return c.change(func(h *hold) ([]policy.Effect, error) {
		c.beginBulk()
		effects, err := h.extract(c.tarFolder(), bufio.NewReaderSize(b, piece))
		_, explained := errors.AsType[*failure](err)
		if _, onPath := errors.AsType[*fs.PathError](err); err != nil && !explained && !onPath {
			err = badRequest("the body is not a whole tar archive: %v", err)
		}
		return effects, err
	})
}

func (h *hold) extract(top string, input *bufio.Reader) (effects []policy.Effect, err error) {
	unpacked := &io.LimitedReader{R: input, N: h.c.uploadLimit()}
	if magic, _ := input.Peek(2); string(magic) == "\x1f\x8b" {
		if unpacked.R, err = gzip.NewReader(input); err != nil {
			return nil, err
		}
	}
	unpacked.R = pacedReader{unpacked.R, h.c.pacer()}
	const perFolder, perEffect = 320, 1024 // the second with its line of the journal
	var folders []*tar.Header
	written := int64(0) // holes and links take no room in the archive
	for archive := tar.NewReader(unpacked); err == nil; err = cmp.Or(err, h.c.ctx.Err()) {
		var header *tar.Header
		var effect policy.Effect
		if header, err = archive.Next(); err != nil || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if header.Name, err = below(top, header.Name); err == nil {
			effect, err = h.extractEntry(top, header, archive)
		}
		if effect.BytesAfter != nil {
			written += *effect.BytesAfter
		}
		if written > h.c.uploadLimit() {
			err = tooLarge(h.c.uploadLimit())
		} else if header.Typeflag == tar.TypeDir {
			folders = append(folders, &tar.Header{Name: strings.Clone(header.Name), Mode: header.Mode, ModTime: header.ModTime})
			err = cmp.Or(err, h.c.charge(perFolder+int64(len(header.Name))))
		} else if h.c.policy != nil {
			effects = append(effects, effect)
			err = cmp.Or(err, h.c.charge(perEffect+4*int64(len(effect.Path))))
		}
	}
	if err == io.EOF {
		_, err = io.Copy(io.Discard, unpacked) // gzip's checksum comes last
	}
	if unpacked.N == 0 {
		return nil, tooLarge(h.c.uploadLimit())
	}
	for _, header := range slices.Backward(folders) { // last, as filling a folder needs its permission and moves its time
		err = cmp.Or(err, setAttributes(h.sh.FS(), header))
	}
	return effects, err
}

func below(top, name string) (string, error) {
	if path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
		return "", badRequest("the archive's entry %.300q leads out of its folder", name)
	}
	return path.Join(top, name), nil
}

// extractEntry may follow a symlink out of top, but only to where a script could write too.
func (h *hold) extractEntry(top string, header *tar.Header, content io.Reader) (effect policy.Effect, err error) {
	files, name := h.sh.FS(), header.Name
	h.touched = true
	if info, _, err := files.(afero.Lstater).LstatIfPossible(name); err == nil && !info.IsDir() && header.Typeflag != tar.TypeDir {
		if err := files.Remove(name); err != nil {
			return effect, err
		}
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return effect, files.MkdirAll(name, 0o755)
	case tar.TypeSymlink:
		if err := files.MkdirAll(path.Dir(name), 0o755); err != nil {
			return effect, err
		}
		return policy.Effect{Operation: "created", Path: name}, files.(afero.Linker).SymlinkIfPossible(header.Linkname, name)
	case tar.TypeLink: // it becomes a copy
		existing, err := below(top, header.Linkname)
		if err != nil {
			return effect, err
		}
		source, err := files.Open(existing)
		if err != nil {
			return effect, err
		}
		defer func() { _ = source.Close() }()
		content = source
	case tar.TypeReg, tar.TypeGNUSparse:
	default:
		return effect, fail(http.StatusBadRequest, "bad_request", "the archive's entry %.300q is not a file, a folder or a link", name)
	}
	if effect, err = h.put(name, content); err != nil {
		return effect, err
	}
	return effect, setAttributes(files, header)
}

func setAttributes(files afero.Fs, header *tar.Header) error {
	return cmp.Or(files.Chtimes(header.Name, header.ModTime, header.ModTime), files.Chmod(header.Name, fs.FileMode(header.Mode).Perm()))
}
