// Package transaction changes a folder of the host so that no error or crash destroys the only
// copy of anything.
//
// A transaction goes through three states:
//
//  1. Staging. New content is written under temporary names, beside where it will go. Nothing
//     else has changed, and an error or a crash only leaves files to clear away.
//  2. Decided. The steps are written down in the folder .vsh-commit. From here on the transaction
//     is only ever rolled forward: by Run, or by Recover in whichever process comes next.
//  3. Done. That folder is gone.
//
// The steps are taken in phases. Each phase can be taken again after a crash, and a mark on disk
// says when it is over. A step looks at its file first, and is given up if someone has changed it.
package transaction

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

// Folder holds the record of a transaction. The names of temporary files start with it too.
const Folder = ".vsh-commit"

// IsReserved reports whether a path has a name that transactions use.
func IsReserved(path string) bool {
	path = strings.ToLower(path)
	return strings.HasPrefix(path, Folder) || strings.Contains(path, "/"+Folder)
}

// An Action is what a step does.
type Action int

// The actions.
const (
	MakeDir Action = iota + 1
	Put            // puts a new file or symlink, or a file from Source, in place of what is there
	Amend          // changes a file where it is: its mode, and its content if there is a Write
	Remove         // a file, or a folder if it is empty
	SetMode        // of a folder
)

// A Phase says when a step is taken. Within one, steps keep their order.
type Phase int

// The phases.
const (
	Gathering Phase = iota // moved files get their temporary names, and folders are made writable
	Clearing               // removals
	Placing
	Amending
	Finishing // removals that must wait for the new files, and the modes of folders
	phases
)

// A Step is one change of the host. Its paths are relative, with slashes.
type Step struct {
	Action  Action
	Phase   Phase
	Path    string
	Mode    fs.FileMode
	ModTime int64 // in nanoseconds

	Source  string // of a Put: the host's file that gets this name
	Vacates bool   // the source loses its own name, so it may be renamed
	Keep    int64  // of an Amend: how many of the file's bytes stay, but for those written
	Size    int64  // of the file, in the end
	From    int64  // of an Amend: the lowest offset that is written

	Unit     string // once a step of a unit is given up, so are its later ones
	Locks    bool   // git's lock on the file is held during the step
	Digest   string // what Host.Digest gives for the file, if that is all that must be unchanged
	LiveOnly bool   // it is left out after a crash, since it depends on another transaction
	Follows  bool   // an earlier step puts its file there, so it does not matter what is there now

	// These serve staging, and are not written down.
	Write   func(io.WriterAt) error // writes the content
	Target  string                  // of a symlink
	SameAs  *Step                   // an earlier step, whose file this is another name of
	Like    string                  // the host's file whose owner and extended attributes it keeps
	StageIn string                  // the folder for its temporary file, if not its own

	temporary string
	expected  stamp
	extents   []extent // of the file, that the temporary one has
}

type extent struct{ offset, length int64 }

// ErrChanged is why a step is given up if its file is not as it was.
var ErrChanged = errors.New("changed by someone else")

// ErrUnfinished is part of the error of a transaction that was decided, and has stopped.
var ErrUnfinished = errors.New("the commit is unfinished, and nothing is lost: the next use of the folder goes on with it")

// A Failure is a step that was given up for good.
type Failure struct {
	Path string
	Kept string // where its new content is instead, if it has any
	Err  error
}

func (f *Failure) Error() string {
	if f.Kept == "" {
		return fmt.Sprintf("%q was left as it is: %v", f.Path, f.Err)
	}
	return fmt.Sprintf("%q was left as it is: %v; its new content is in %q", f.Path, f.Err, f.Kept)
}

func (f *Failure) Unwrap() error { return f.Err }

// A Transaction is the steps for one host folder, whose lock its caller holds.
type Transaction struct {
	Failures []*Failure

	host       *Host
	steps      []*Step
	done       Phase // the phases before this one are over
	recovering bool
	givenUp    map[string]bool // units
	sources    map[string]bool // of moves
	touched    map[string]bool // folders whose entries have changed since they were last synced
}

func newTransaction(host *Host, steps []*Step) *Transaction {
	t := &Transaction{host: host, steps: steps}
	t.givenUp = map[string]bool{}
	t.sources = map[string]bool{}
	t.touched = map[string]bool{}
	for _, s := range steps {
		if s.Source != "" {
			t.sources[strings.ToLower(s.Source)] = true
		}
	}
	return t
}

// Host returns the folder that the transaction changes.
func (t *Transaction) Host() *Host { return t.host }

// fault names the path of a step, and keeps the cause without the host's own paths.
func fault(path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: "commit", Path: path, Err: cause(err)}
}
