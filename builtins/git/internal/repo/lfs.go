package repo

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/vfs"
)

// Git LFS commits a pointer in a file's place, and keeps the content in a store beside the
// repository, under its SHA-256. That store is sealed with the repository's. It needs no further
// check, since only a pointer that can be read tells the digest of a content.

const lfsVersion = "version https://git-lfs.github.com/spec/v1\n"

// lfsDigestIn returns the digest that a pointer names, or "" if text is none.
func lfsDigestIn(text string) string {
	const longestPointer = 1024
	if len(text) >= longestPointer || !strings.HasPrefix(text, lfsVersion) || !strings.Contains(text, "\nsize ") {
		return ""
	}
	_, rest, _ := strings.Cut(text, "\noid sha256:")
	digest, _, _ := strings.Cut(rest, "\n")
	if raw, err := hex.DecodeString(digest); err != nil || len(raw) != sha256.Size {
		return ""
	}
	return digest
}

func lfsDigestOf(meter *budget.Meter, content string) string {
	meter.Scan(len(content))
	sum := sha256.Sum256(bytesOf(content))
	return hex.EncodeToString(sum[:])
}

// lfsPointerOf leaves an empty file and a pointer as they are.
func lfsPointerOf(meter *budget.Meter, content string) string {
	if content == "" || lfsDigestIn(content) != "" {
		return content
	}
	return lfsPointer(lfsDigestOf(meter, content), int64(len(content)))
}

func lfsPointer(digest string, size int64) string {
	return lfsVersion + "oid sha256:" + digest + "\nsize " + strconv.FormatInt(size, 10) + "\n"
}

func (r *Repo) lfsStore() string {
	return r.linkTarget(r.Common, cmp.Or(r.Config.Get("lfs.storage"), "lfs")) + "/objects"
}

// lfsFile returns where a store has a content, and the view in which it can be opened.
func (r *Repo) lfsFile(store, digest string) (*vfs.View, string) {
	name := store + "/" + digest[:2] + "/" + digest[2:4] + "/" + digest
	if seal := r.sealAt(store); seal != nil {
		return &seal.View, name
	}
	return r.FS, name
}

func (r *Repo) keepLarge(name, content string) {
	if content == "" || lfsDigestIn(content) != "" {
		return
	}
	_ = r.FS.MkdirAll(path.Dir(r.lfsStore()), 0o777) // a failure comes again below
	view, file := r.lfsFile(r.lfsStore(), lfsDigestOf(r.Meter, content))
	err := view.MkdirAll(path.Dir(file), 0o777)
	if err == nil {
		err = create(view, file, content, 0o644)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		Fatalf("%s: cannot write to the store of Git LFS: %v", name, err)
	}
}

// lfsContent returns what a pointer stands for. A clone also finds it in the repository that it came from.
func (r *Repo) lfsContent(name, pointer string) string {
	digest := lfsDigestIn(pointer)
	if digest == "" || r.Getenv("GIT_LFS_SKIP_SMUDGE") == "1" {
		return pointer
	}
	origin := r.InSandbox(strings.TrimPrefix(r.Config.Get("remote.origin.url"), "file://"))
	stores := []string{r.lfsStore(), origin + "/.git/lfs/objects", origin + "/lfs/objects"}
	for _, s := range r.shelves {
		stores = append(stores, path.Dir(s.dir)+"/lfs/objects")
	}
	for _, store := range stores {
		content, err := r.slurp(r.lfsFile(store, digest))
		if err == nil && lfsDigestOf(r.Meter, content) == digest {
			return content
		}
	}
	_, _ = r.Stderr.WriteString("warning: " + name + " is left as a pointer: its content is not in the local store of Git LFS, " +
		"and vsh downloads none\n")
	return pointer
}
