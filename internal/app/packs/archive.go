//go:build !js

package packs

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/vsh/vsh/wasm"
)

// maxArchiveBytes bounds an archive, and also what it unpacks to.
const maxArchiveBytes = 2 << 30

var errTooLarge = errors.New("it is larger than 2 GiB")

// AddFrom installs the pack in a folder, in a .tar.gz or .zip file, or in one at an http(s) URL.
// An archive must have the SHA-256 given in hexadecimal, which only a file of the host may do without.
func (f Folder) AddFrom(ctx context.Context, source, checksum string) (*wasm.Pack, error) {
	info, err := os.Stat(source)
	if err == nil && info.IsDir() {
		if checksum != "" {
			return nil, errors.New("a folder has no checksum")
		}
		return f.Add(source)
	}
	work, err := os.MkdirTemp("", "vsh-pack-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	archive, unpacked := filepath.Join(work, "archive"), filepath.Join(work, "unpacked")
	if err := fetch(ctx, source, checksum, archive); err != nil {
		return nil, err
	}
	if err := unpack(archive, unpacked); err != nil {
		return nil, err
	}
	dir, err := findPack(unpacked)
	if err != nil {
		return nil, err
	}
	return f.Add(dir)
}

// fetch copies an archive to a private file, so that what is unpacked is what was checked.
func fetch(ctx context.Context, source, checksum, target string) error {
	want, err := hex.DecodeString(strings.TrimPrefix(strings.TrimSpace(checksum), "sha256:"))
	if checksum != "" && (err != nil || len(want) != sha256.Size) {
		return errors.New("a checksum is 64 hexadecimal digits")
	}
	body, err := openSource(ctx, source, checksum != "")
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	sum := sha256.New()
	if _, err := writeFile(target, io.TeeReader(body, sum), maxArchiveBytes); err != nil {
		return err
	}
	if checksum != "" && string(sum.Sum(nil)) != string(want) {
		return fmt.Errorf("its SHA-256 is %x, not the one given", sum.Sum(nil))
	}
	return nil
}

func openSource(ctx context.Context, source string, hasChecksum bool) (io.ReadCloser, error) {
	if !strings.HasPrefix(source, "https://") && !strings.HasPrefix(source, "http://") {
		return os.Open(source)
	}
	if !hasChecksum {
		return nil, errors.New("a URL needs --sha256, with the sum that its publisher gives")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // or a .tar.gz might arrive unzipped, with another sum
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("the server answered %d", response.StatusCode), response.Body.Close())
	}
	return response.Body, nil
}

func writeFile(name string, content io.Reader, room int64) (size int64, err error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return 0, err
	}
	file, err := os.Create(name)
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(file, io.LimitReader(content, room+1))
	if size > room {
		err = errTooLarge
	}
	return size, errors.Join(err, file.Close())
}

// An unpacker writes only ordinary files, so no link can lead a later one out of its folder.
type unpacker struct {
	dir  string
	room int64
}

func (u *unpacker) add(name string, mode fs.FileMode, content io.Reader) error {
	local, err := filepath.Localize(path.Clean(name))
	switch {
	case err != nil:
		return fmt.Errorf("the archive has the name %q, which leads out of it", name)
	case mode.IsDir():
		return os.MkdirAll(filepath.Join(u.dir, local), 0o755)
	case !mode.IsRegular():
		return fmt.Errorf("%q in the archive is not an ordinary file", name)
	}
	size, err := writeFile(filepath.Join(u.dir, local), content, u.room)
	u.room -= size
	return err
}

func unpack(archive, dir string) error {
	u := &unpacker{dir: dir, room: maxArchiveBytes}
	zipped, err := zip.OpenReader(archive)
	if err == nil {
		return errors.Join(u.addZip(zipped), zipped.Close())
	}
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return errors.New("it is not a folder, a .tar.gz or a .zip")
	}
	return u.addTar(tar.NewReader(plain))
}

func (u *unpacker) addZip(archive *zip.ReadCloser) error {
	for _, file := range archive.File {
		content, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(u.add(file.Name, file.Mode(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addTar(archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		switch {
		case err == io.EOF:
			return nil
		case err != nil:
		case header.Typeflag == tar.TypeXGlobalHeader:
		case header.Typeflag == tar.TypeLink:
			err = u.add(header.Name, fs.ModeIrregular, nil)
		default:
			err = u.add(header.Name, header.FileInfo().Mode(), archive)
		}
		if err != nil {
			return err
		}
	}
}

// findPack returns the folder of the manifest that is nearest to the top of an unpacked archive.
func findPack(dir string) (string, error) {
	for _, pattern := range []string{"pack.json", "*/pack.json", "*/*/pack.json", "*/*/*/pack.json"} {
		found, _ := fs.Glob(os.DirFS(dir), pattern)
		if len(found) > 1 {
			return "", errors.New("the archive has several packs; unpack it, and add one")
		}
		if len(found) == 1 {
			return filepath.Join(dir, path.Dir(found[0])), nil
		}
	}
	return "", errors.New("the archive has no pack.json")
}
