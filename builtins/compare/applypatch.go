package compare

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"syscall"

	"github.com/vsh/vsh/builtins/compare/internal/v4a"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const applyPatchUsage = `apply_patch [PATCH]
Apply a patch in the format of OpenAI's Codex, from the argument or from standard input. If any part does not fit, nothing changes.

Between the lines '*** Begin Patch' and '*** End Patch', each file starts with one of:
'*** Add File: PATH', and then its lines, each after '+';
'*** Delete File: PATH';
'*** Update File: PATH', perhaps '*** Move to: PATH', and then hunks. A hunk starts with '@@', or with '@@ LINE' to look below that
line, and has lines of context after ' ', old ones after '-' and new ones after '+'.
`

// A patchStep is a change that is known to fit, with the file's new content.
type patchStep struct {
	v4a.Change
	content string
}

func (s patchStep) target() string {
	if s.MoveTo != "" {
		return s.MoveTo
	}
	return s.Path
}

func applyPatch(p *proc.Proc) error {
	p.AnswerHelp(applyPatchUsage)
	text := patchOperand(p)
	const copies = 20 // of a patch whose lines are all empty
	p.Meter.Fit(copies * len(text))
	changes, err := v4a.Parse(text)
	if err != nil {
		return err
	}
	steps, err := planPatch(p, changes)
	if err == nil {
		err = carryOut(p, steps)
	}
	if err != nil {
		p.Fatalf("%s\nNo file was changed.", err.Error())
	}
	p.Stdout.Println("Success. Updated the following files:")
	for _, kind := range []v4a.Kind{v4a.Add, v4a.Update, v4a.Delete} {
		for _, step := range steps {
			if step.Kind == kind {
				p.Stdout.Printf("%c %s\n", kind, step.target())
			}
		}
	}
	return nil
}

func patchOperand(p *proc.Proc) string {
	if len(p.Args) == 2 {
		return p.Args[1]
	}
	text := ""
	if len(p.Args) == 1 {
		text = p.MustInput("-").Text()
	}
	if text == "" {
		p.FailStatus = trouble
		p.Usagef("give the patch as the only argument, or on standard input")
	}
	return text
}

func failureAt(name string, err error) error {
	return fmt.Errorf("%s: %s", quote.Name(name), proc.Reason(err))
}

// planPatch works out each file's new content, and writes nothing.
func planPatch(p *proc.Proc, changes []v4a.Change) (steps []patchStep, _ error) {
	planned := map[string]*string{} // by real path; nil for a file that an earlier step has removed
	key := func(name string) string {
		if real, err := p.FS.Realpath(name); err == nil {
			return real
		}
		return path.Clean(p.FS.Abs(name))
	}
	read := func(name string) (string, error) {
		content, known := planned[key(name)]
		switch {
		case !known:
			return readRegular(p, name)
		case content == nil:
			return "", syscall.ENOENT
		}
		return *content, nil
	}
	for _, change := range changes {
		step := patchStep{change, change.Content}
		if change.Kind == v4a.Update {
			old, err := read(change.Path)
			if err == nil {
				step.content, err = change.Apply(p.Meter, old)
			}
			if err != nil {
				return nil, failureAt(change.Path, err)
			}
			p.Meter.Reserve(len(step.content))
		}
		planned[key(change.Path)] = nil
		if change.Kind != v4a.Delete {
			planned[key(step.target())] = &step.content
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func readRegular(p *proc.Proc, name string) (string, error) {
	info, err := p.FS.Stat(name)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return "", syscall.EISDIR
	case !info.Mode().IsRegular():
		return "", errors.New("not a regular file")
	}
	return p.ReadFile(p.FS.Abs(name))
}

// A patchWriter changes files, and knows how to take back each change.
type patchWriter struct {
	p    *proc.Proc
	undo []func() error
}

// carryOut makes all of the steps or none, even if the process is killed half way.
func carryOut(p *proc.Proc, steps []patchStep) (err error) {
	w := patchWriter{p: p}
	defer func() {
		for _, undo := range slices.Backward(w.undo) {
			_ = undo() // it needs no more room or rights than the change had
		}
	}()
	for _, step := range steps {
		if step.Kind == v4a.Delete {
			err = w.remove(step.Path)
		} else if step.MoveTo != "" {
			err = w.move(step.Path, step.MoveTo)
		}
		if err == nil && step.Kind != v4a.Delete {
			err = w.write(step.target(), step.content)
		}
		if err != nil {
			return failureAt(step.target(), err)
		}
	}
	w.undo = nil
	return nil
}

func (w *patchWriter) makeFolder(dir string) error {
	files := w.p.FS
	if _, err := files.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == path.Dir(dir) {
		return err
	}
	if err := w.makeFolder(path.Dir(dir)); err != nil {
		return err
	}
	w.undo = append(w.undo, func() error { return files.Rmdir(dir) })
	return files.Mkdir(dir, 0o777)
}

func (w *patchWriter) write(name, content string) error {
	files := w.p.FS
	old, err := readRegular(w.p, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err := w.makeFolder(path.Dir(name)); err != nil {
			return err
		}
		w.undo = append(w.undo, func() error { return files.Unlink(name) })
	case err != nil:
		return err
	case old == content:
		return nil
	default:
		w.undo = append(w.undo, func() error { return files.WriteFile(name, []byte(old), 0o666) })
	}
	return files.WriteFile(name, []byte(content), 0o666)
}

func (w *patchWriter) remove(name string) error {
	files := w.p.FS
	info, err := files.Lstat(name)
	if err != nil {
		return err
	}
	var restore func() error
	if target, err := files.Readlink(name); err == nil {
		restore = func() error { return files.Symlink(target, name) }
	} else {
		old, err := readRegular(w.p, name)
		if err != nil {
			return err
		}
		restore = func() error {
			return errors.Join(files.WriteFile(name, []byte(old), 0o600), files.Chmod(name, info.Mode()))
		}
	}
	if err := files.Unlink(name); err != nil {
		return err
	}
	w.undo = append(w.undo, restore)
	return nil
}

func (w *patchWriter) move(from, to string) error {
	files := w.p.FS
	source, err := files.Lstat(from)
	if err != nil {
		return err
	}
	target, err := files.Lstat(to)
	switch {
	case err != nil:
		err = w.makeFolder(path.Dir(to))
	case target.Ino == source.Ino && target.Dev == source.Dev:
		return nil
	default:
		err = w.remove(to)
	}
	if err != nil {
		return err
	}
	switch err := files.Rename(from, to); {
	case errors.Is(err, syscall.EXDEV): // the write that follows makes the new file
		return w.remove(from)
	case err != nil:
		return err
	}
	w.undo = append(w.undo, func() error { return files.Rename(to, from) })
	return nil
}
