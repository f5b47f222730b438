package git

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/gzip"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/proc"
)

const archiveUsage = `git archive [OPTION]... TREE [PATH]...
Write the files of a tree as an archive.

      --format=NAME  tar, tar.gz, tgz or zip; by default as the name of the output ends
      --prefix=TEXT  put TEXT before each name
  -o, --output=FILE  write to FILE
  -NUM               accepted; the entries are the same at any level
      --worktree-attributes  as by default
Unsupported: --remote --add-file -l --list -v --verbose
`

// An archiver adds a file, or a folder whose name ends in a slash.
type archiver func(name string, mode uint32, text string) error

func (g *git) archive() {
	args := g.need(1, proc.Any)
	tree, spec := g.resolve(args[0], "tree", "not a valid object name: %s"), g.Pathspec(choose(len(args) == 1, []string{"."}, args[1:]))
	files := g.Select(g.Files(tree), spec)
	if unmatched := spec.Unmatched(); len(args) > 1 && len(unmatched) > 0 {
		fatalf("pathspec '%s' did not match any files", unmatched[0].Text)
	}
	when, comment := g.LocalNow(), ""
	if id, ok := g.ResolveAs(args[0], "commit"); ok {
		when, comment = g.Commit(id).Committer.Time().In(when.Location()), id.String()
	}
	name, out := g.o.Value("o", ""), io.Writer(g.Stdout)
	format := g.o.Value("format", cmp.Or(map[string]string{".zip": "zip", ".tgz": "tgz", ".gz": "tgz"}[path.Ext(name)], "tar"))
	if !slices.Contains([]string{"tar", "tar.gz", "tgz", "zip"}, format) {
		fatalf("Unknown archive format '%s'", format)
	} else if name != "" {
		file := g.createFile(name)
		defer file.Flush()
		out = file
	}
	g.Meter.Reserve(2 << 20) // for the compressor
	add, finish := choose(format == "zip", newZip, choose(format == "tar", newTar, newZippedTar))(out, when, comment)
	if err := cmp.Or(g.addAll(files, add), finish()); err != nil {
		fatalf("cannot write the archive: %v", err)
	}
}

func (g *git) addAll(files repo.Files, add archiver) (err error) {
	prefix, added := g.o.Value("prefix", ""), map[string]bool{}
	if strings.HasSuffix(prefix, "/") {
		err = add(prefix, repo.Folder, "")
	}
	for _, e := range files {
		name, inside := strings.CutPrefix(e.Path+choose(e.Mode == repo.Gitlink, "/", ""), g.Prefix)
		if !inside || g.leavesOut(e.Path) {
			continue
		} else if g.Attribute(e.Path, "export-subst") == "set" {
			g.Unsupported("the attribute export-subst")
		}
		for i := range len(name) {
			if name[i] == '/' && !added[name[:i]] {
				added[name[:i]], err = true, cmp.Or(err, add(prefix+name[:i+1], repo.Folder, ""))
			}
		}
		if e.Mode != repo.Gitlink {
			g.Scope(func() {
				text := g.Content(e)
				if g.Meter.Work(len(text) / 32); e.IsFile() {
					text = g.ToDisk(e.Path, text)
				}
				err = cmp.Or(err, add(prefix+name, e.Mode, text))
			})
		}
	}
	return err
}

func (g *git) leavesOut(name string) bool {
	return name != "." && (g.Attribute(name, "export-ignore") == "set" || g.leavesOut(path.Dir(name)))
}

func newTar(out io.Writer, when time.Time, comment string) (archiver, func() error) {
	const record = 10240
	counted := &countingWriter{Writer: out}
	w := tar.NewWriter(counted)
	if comment != "" { // any failure comes again with the next write
		_ = w.WriteHeader(&tar.Header{Typeflag: tar.TypeXGlobalHeader, Name: "pax_global_header", PAXRecords: map[string]string{"comment": comment}})
	}
	add := func(name string, mode uint32, text string) error {
		h := &tar.Header{Name: name, Mode: choose[int64](mode == repo.Regular, 0o664, 0o775), ModTime: when.Truncate(time.Second), Uname: "root", Gname: "root"}
		if mode == repo.Symlink {
			h.Typeflag, h.Mode, h.Linkname, text = tar.TypeSymlink, 0o777, text, ""
		}
		h.Size = int64(len(text))
		err := w.WriteHeader(h)
		if err == nil {
			_, err = io.WriteString(w, text)
		}
		return err
	}
	return add, func() error {
		err := w.Close()
		if err == nil {
			_, err = out.Write(make([]byte, (record-counted.bytes%record)%record))
		}
		return err
	}
}

type countingWriter struct {
	io.Writer
	bytes int
}

func (w *countingWriter) Write(b []byte) (int, error) {
	w.bytes += len(b)
	return w.Writer.Write(b)
}

func newZippedTar(out io.Writer, when time.Time, comment string) (archiver, func() error) {
	zipped := gzip.NewWriter(out)
	add, finish := newTar(zipped, when, comment)
	return add, func() error { return cmp.Or(finish(), zipped.Close()) }
}

func newZip(out io.Writer, when time.Time, comment string) (archiver, func() error) {
	w := zip.NewWriter(out)
	_ = w.SetComment(comment) // it is short enough
	return func(name string, mode uint32, text string) error {
		h := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: when}
		h.SetMode(map[uint32]fs.FileMode{repo.Regular: 0o644, repo.Executable: 0o755, repo.Symlink: fs.ModeSymlink | 0o777, repo.Folder: fs.ModeDir | 0o755}[mode])
		entry, err := w.CreateHeader(h)
		if err == nil {
			_, err = io.WriteString(entry, text)
		}
		return err
	}, w.Close
}
