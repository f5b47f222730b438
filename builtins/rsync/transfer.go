package rsync

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// transferAll decides whether the destination is a folder or a file's new name, and fills it.
func (r *run) transferAll(top *entry, destination string) {
	if top.info == nil && len(top.children) == 0 {
		return
	}
	files := r.p.FS
	old, _ := files.Stat(destination)
	isFolder := old != nil && old.IsDir() || strings.HasSuffix(destination, "/")
	names := top.names()
	if !isFolder && top.info == nil && len(names) == 1 && !top.children[names[0]].isDir() {
		r.makeAbove(destination)
		r.transfer(top.children[names[0]], names[0], destination, r.lstat(destination))
		return
	}
	if old != nil && !old.IsDir() {
		r.p.FailStatus = statusSelection
		r.p.Fatalf("ERROR: destination must be a directory when copying more than 1 file")
	}
	if old == nil {
		r.makeTop(top, destination)
	}
	r.fill(top, "", destination, old)
}

func (r *run) makeAbove(destination string) {
	if r.o.Has("mkpath") && !r.dry {
		_ = r.p.FS.MkdirAll(path.Dir(path.Clean(destination)), 0o777) // the next step meets any error again
	}
}

func (r *run) makeTop(top *entry, destination string) {
	r.makeAbove(destination)
	mode := fs.FileMode(0o777)
	if top.info != nil {
		mode = top.info.Mode().Perm() | 0o700
	}
	if !r.dry {
		if err := r.p.FS.Mkdir(destination, mode); err != nil {
			r.p.FailStatus = statusFileIO
			r.fail("mkdir", destination, err)
			panic(proc.Exit(statusFileIO))
		}
	}
	if r.o.Has("v", "P", "i") {
		r.say("created directory " + strings.TrimSuffix(destination, "/"))
	}
}

func (r *run) lstat(name string) *vfs.Info {
	info, err := r.p.FS.Lstat(name)
	if err != nil {
		return nil
	}
	return info
}

// fill brings a folder up to date. Old is what was there before this run, or nil.
func (r *run) fill(folder *entry, name, target string, old *vfs.Info) {
	r.p.Meter.Call()
	defer r.p.Meter.Return()
	if r.deletes && folder.whole && old != nil {
		r.deleteOthers(folder, folder.rules, name, target)
	}
	if folder.info != nil {
		r.itemize(folder, cmp.Or(name, "./"), old, old == nil)
	}
	for _, childName := range folder.names() {
		childTarget := proc.JoinPath(target, childName)
		var there *vfs.Info
		if old != nil {
			there = r.lstat(childTarget)
		}
		r.transfer(folder.children[childName], name+childName, childTarget, there)
	}
	if folder.info != nil {
		r.setAttributes(folder, target)
	}
}

// deleteOthers removes what a folder of the destination has and its entry lacks, and reports whether that was all of them.
func (r *run) deleteOthers(folder *entry, rules rules, name, target string) (emptied bool) {
	r.p.Meter.Call()
	defer r.p.Meter.Return()
	present, err := r.p.FS.ReadDir(target)
	if err != nil {
		r.fail("opendir", target, err)
		return false
	}
	slices.SortFunc(present, func(a, b vfs.Entry) int { return compareNames(b.Name, b.Type.IsDir(), a.Name, a.Type.IsDir()) })
	emptied = true
	for _, other := range present {
		r.p.Meter.Work(10)
		switch {
		case folder.children[other.Name] != nil:
		case !r.o.Has("delete-excluded") && rules.exclude(name+other.Name, other.Type.IsDir()):
			emptied = false
		case !r.delete(rules, name+other.Name, proc.JoinPath(target, other.Name), other.Type.IsDir()):
			emptied = false
		}
	}
	return emptied
}

func (r *run) delete(rules rules, name, target string, isDir bool) (deleted bool) {
	remove := r.p.FS.Unlink
	if isDir {
		if !r.deleteOthers(&entry{}, rules, name+"/", target) {
			r.say("cannot delete non-empty directory: " + name)
			return false
		}
		name += "/"
		remove = r.p.FS.Rmdir
	}
	if !r.dry {
		if err := remove(target); err != nil {
			r.fail("delete_file", target, err)
			return false
		}
	}
	if r.o.Has("i") {
		r.say("*deleting   " + name)
	} else if r.o.Has("v", "P") {
		r.say("deleting " + name)
	}
	return true
}

// transfer brings one file or folder up to date.
func (r *run) transfer(e *entry, name, target string, old *vfs.Info) {
	r.p.Meter.Work(20)
	kind := e.info.Mode().Type()
	if kind.IsRegular() || kind == fs.ModeSymlink {
		r.total += e.info.Size()
	}
	if !kind.IsRegular() && !kind.IsDir() && !(kind == fs.ModeSymlink && r.links) && !(kind == fs.ModeNamedPipe && r.specials) {
		r.say("skipping non-regular file \"" + name + "\"")
		return
	}
	if r.skips(e, old) {
		return
	}
	if old != nil && old.Mode().Type() != kind {
		if !r.makeWay(name, target, old) {
			return
		}
		old = nil
	}
	changed := old == nil || r.differs(e, target, old)
	if changed && !r.dry {
		if err := r.write(e, target, old); err != nil {
			r.fail("writing", target, err)
			return
		}
	}
	if kind.IsDir() {
		r.fill(e, name+"/", target, old)
		return
	}
	r.itemize(e, name, old, changed)
	r.setAttributes(e, target)
	if r.o.Has("remove-source-files") && !r.dry && (old == nil || !old.Same(e.info)) {
		if err := r.p.FS.Unlink(e.source); err != nil {
			r.fail("removing", e.source, err)
		}
	}
}

func (r *run) skips(e *entry, old *vfs.Info) bool {
	switch {
	case old == nil:
		return r.o.Has("existing")
	case r.o.Has("ignore-existing"):
		return !e.isDir() || !old.IsDir()
	}
	return r.o.Has("u") && e.info.IsRegular() && old.IsRegular() && old.ModTime().Unix() > e.info.ModTime().Unix()
}

// makeWay removes something of another type. A folder that is not empty goes only with --delete.
func (r *run) makeWay(name, target string, old *vfs.Info) bool {
	remove := r.p.FS.Unlink
	if old.IsDir() {
		remove = r.p.FS.Rmdir
		if r.deletes {
			r.deleteOthers(&entry{}, r.rules, name+"/", target)
		}
	}
	if r.dry {
		return true
	}
	err := remove(target)
	if err != nil {
		r.fail("making way at", target, err)
	}
	return err == nil
}

// sameTime compares whole seconds, as rsync does.
func sameTime(a, b *vfs.Info) bool { return a.ModTime().Unix() == b.ModTime().Unix() }

// differs reports whether something of the right type has to be written again.
func (r *run) differs(e *entry, target string, old *vfs.Info) bool {
	switch {
	case old.Mode().Type() == fs.ModeSymlink:
		wanted, _ := r.p.FS.Readlink(e.source)
		present, _ := r.p.FS.Readlink(target)
		return wanted != present
	case !old.IsRegular():
		return false
	case old.Size() != e.info.Size():
		return true
	case r.o.Has("c"):
		return !r.sameContent(e.source, target)
	case r.o.Has("size-only"):
		return false
	case r.o.Has("I") || !sameTime(old, e.info):
		return true
	}
	// Scripts are so quick here that an edit often falls in the second of the last copy, where rsync's check would miss it.
	return !old.ModTime().Equal(e.info.ModTime()) && !r.sameContent(e.source, target)
}

func (r *run) sameContent(a, b string) bool {
	var inputs [2]*proc.Input
	for i, name := range []string{a, b} {
		in, err := r.p.Input(r.p.FS.Abs(name))
		if err != nil {
			return false
		}
		defer func() { _ = in.Close() }()
		inputs[i] = in
	}
	for {
		const block = 32 << 10
		data := inputs[0].Take(block)
		if !bytes.Equal(data, inputs[1].Take(block)) {
			return false
		}
		if len(data) == 0 {
			return inputs[0].Err == nil && inputs[1].Err == nil
		}
	}
}

func (r *run) write(e *entry, target string, old *vfs.Info) error {
	files, mode := r.p.FS, e.info.Mode()
	switch mode.Type() {
	case fs.ModeDir:
		return files.Mkdir(target, mode.Perm()|0o700)
	case fs.ModeNamedPipe:
		return files.Mkfifo(target, mode.Perm())
	case fs.ModeSymlink:
		link, err := files.Readlink(e.source)
		if err == nil && old != nil {
			err = files.Unlink(target)
		}
		if err != nil {
			return err
		}
		return files.Symlink(link, target)
	}
	return r.copyFile(e, target, old)
}

// copyFile writes beside the target and then renames, so that a failure leaves the old file whole.
func (r *run) copyFile(e *entry, target string, old *vfs.Info) (err error) {
	p := r.p
	in, err := p.Open(e.source)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	dir, _ := path.Split(target)
	var out *proc.File
	temporary := dir + ".rsync."
	for err = fs.ErrExist; errors.Is(err, fs.ErrExist); {
		temporary += "x"
		out, err = p.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, e.info.Mode().Perm())
	}
	if err != nil {
		return err
	}
	defer func() { _ = p.FS.Unlink(temporary) }() // it is gone if all went well
	if err := cmp.Or(out.Copy(in), out.Close()); err != nil {
		return err
	}
	if old != nil {
		if err := p.FS.Chmod(temporary, old.Mode()); err != nil {
			return err
		}
	}
	r.sent += e.info.Size()
	return p.FS.Rename(temporary, target)
}

func (r *run) keepsTime(e *entry) bool { return r.times && !(e.isDir() && r.o.Has("O")) }

func (r *run) setAttributes(e *entry, target string) {
	if e.isDir() {
		target = proc.JoinPath(target, ".") // the destination itself may be a symlink
	}
	now := r.lstat(target)
	if r.dry || now == nil {
		return
	}
	var err error
	if r.perms && now.Mode() != e.info.Mode() {
		err = r.p.FS.Chmod(target, e.info.Mode())
	}
	if err == nil && r.keepsTime(e) && !now.ModTime().Equal(e.info.ModTime()) {
		err = r.p.FS.Chtimes(target, time.Time{}, e.info.ModTime(), false)
	}
	if err != nil {
		r.fail("setting the attributes of", target, err)
	}
}

// itemize names a file that was written, or whose attributes are to change, as -v or -i asks.
func (r *run) itemize(e *entry, name string, old *vfs.Info, written bool) {
	kind := e.info.Mode().Type()
	if kind == fs.ModeSymlink {
		link, _ := r.p.FS.Readlink(e.source)
		name += " -> " + link
	}
	differences := "+++++++++"
	if old != nil {
		differences = r.differences(e, old, written)
	}
	action := "."
	if written && kind.IsRegular() {
		action = ">"
	} else if written {
		action = "c"
	}
	letter := map[fs.FileMode]string{0: "f", fs.ModeDir: "d", fs.ModeSymlink: "L", fs.ModeNamedPipe: "S"}[kind]
	altered := written || differences != "........."
	switch {
	case r.o.Has("i") && altered:
		r.say(action + letter + differences + " " + name)
	case r.o.Has("v", "P") && (written || altered && kind.IsDir()):
		r.say(name)
	}
}

func (r *run) differences(e *entry, old *vfs.Info, written bool) string {
	marks := []byte(".........")
	if written && (r.o.Has("c") || !old.IsRegular()) {
		marks[0] = 'c'
	}
	if old.IsRegular() && old.Size() != e.info.Size() {
		marks[1] = 's'
	}
	if r.keepsTime(e) && !sameTime(old, e.info) {
		marks[2] = 't'
	} else if written && !r.times {
		marks[2] = 'T'
	}
	if r.perms && old.Mode() != e.info.Mode() {
		marks[3] = 'p'
	}
	return string(marks)
}
