// Package rsync is the command rsync, between folders of the shell.
//
// It first reads all the sources into one tree (list.go), under the rules of filter.go. Then it
// makes the destination like that tree (transfer.go). So a destination inside a source is safe.
package rsync

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/vsh/vsh/proc"
)

const usage = `rsync [OPTION]... SOURCE... DESTINATION
Copy what differs in size or time. A SOURCE that ends in a slash stands for what is in it. Both sides are in this shell.

  -a, --archive             the same as -rlptD
  -r, --recursive           go into folders
  -l, --links               copy symlinks as such
  -L, --copy-links          copy what they lead to
  -p, --perms               copy permissions
  -t, --times               copy times of modification
  -D                        copy FIFOs
  -O, --omit-dir-times      but not the times of folders
      --no-perms, --no-p    undo -p
      --no-times, --no-t    undo -t
  -R, --relative            keep the whole path of each SOURCE, or what follows its /./
      --files-from=FILE     copy the paths in FILE, which start at SOURCE
  -0, --from0               NUL ends each of them
      --mkpath              make the folders above DESTINATION
  -m, --prune-empty-dirs    leave out folders that hold no file
  -c, --checksum            compare content, not times
      --size-only           compare only sizes
  -I, --ignore-times        copy all
  -u, --update              skip files that are newer in DESTINATION
      --ignore-existing     skip those that are there
      --existing            skip those that are not
      --exclude=PATTERN     leave these out; the first rule that matches decides
      --include=PATTERN     but not these
      --exclude-from=FILE   read such patterns from FILE
      --include-from=FILE   the same
  -f, --filter=RULE         '- PATTERN', '+ PATTERN', or ':- NAME' for the patterns in each folder's file NAME
      --delete, --del, --delete-during, --delete-before, --delete-after, --delete-delay  remove what SOURCE lacks, unless it is excluded
      --delete-excluded     even then
      --remove-source-files  remove each file that has been copied
  -n, --dry-run             change nothing
  -v, --verbose             name what is copied, and give totals
  -P, --progress            name it; a copy is too quick for more
  -i, --itemize-changes     say how each differs
  -q, --quiet               print only errors
  -h, --human-readable      give the totals with a unit
  -z, -W, -S, --compress, --whole-file, --sparse, --partial  ignored, as nothing is sent
  -o, -g, -A, -X, --owner, --group, --acls, --xattrs, --no-owner, --no-group, --no-o, --no-g, --numeric-ids  ignored, as there is one user
Unsupported: -e --rsh -H --hard-links -b --backup --backup-dir --link-dest --chmod --chown --inplace --append --stats --info --list-only -d --dirs -K --keep-dirlinks -x --one-file-system -C --cvs-exclude --max-size --min-size --out-format --log-file --force
`

// The statuses that rsync's manual lists.
const (
	statusSelection = 3
	statusFileIO    = 11
	statusPartial   = 23
)

// A run is one call of the command.
type run struct {
	p     *proc.Proc
	o     *proc.Options
	rules rules

	recursive, links, perms, times, specials bool
	deletes, dry                             bool

	total, sent int64 // bytes of all files, and of those that were copied
}

// Command is rsync.
func Command(p *proc.Proc) error {
	o := p.Options(usage)
	operands := o.Need(1, proc.Any)
	if len(operands) == 1 {
		p.Unsupported("listing a source")
	}
	for _, operand := range operands {
		first, _, _ := strings.Cut(operand, "/")
		if strings.Contains(first, ":") {
			p.Unsupported("copying to or from another machine")
		}
	}
	r := newRun(p, o)
	sources, destination := operands[:len(operands)-1], operands[len(operands)-1]
	if r.recursive && o.Has("v", "P") {
		r.say("sending incremental file list")
	}
	top := r.list(sources)
	if p.Status != 0 && r.deletes {
		r.say("IO error encountered -- skipping file deletion")
		r.deletes = false
	}
	r.transferAll(top, destination)
	r.summarize()
	if p.Status != 0 {
		_, _ = p.Stderr.WriteString("rsync error: some files/attrs were not transferred (see previous errors) (code 23)\n")
	}
	return nil
}

func newRun(p *proc.Proc, o *proc.Options) *run {
	r := &run{
		p:         p,
		o:         o,
		rules:     readRules(p, o),
		recursive: o.Has("r") || o.Has("a") && !o.Has("files-from"),
		links:     o.Has("a", "l"),
		specials:  o.Has("a", "D"),
		perms:     o.Has("a", "p") && o.Last("a", "p", "no-perms") != "no-perms",
		times:     o.Has("a", "t") && o.Last("a", "t", "no-times") != "no-times",
		deletes:   o.Has("delete", "delete-excluded"),
		dry:       o.Has("n"),
	}
	if r.deletes && !r.recursive {
		p.Fatalf("--delete does not work without --recursive (-r) or --dirs (-d).")
	}
	p.FailStatus = statusPartial
	return r
}

func (r *run) say(line string) {
	if !r.o.Has("q") {
		r.p.Stdout.Println(line)
	}
}

// fail tells of a file that could not be handled, and goes on.
func (r *run) fail(action, name string, err error) {
	r.p.Warnf("%s \"%s\" failed: %v", action, path.Clean(r.p.FS.Abs(name)), err)
}

// summarize counts only the files' own bytes as sent, as there is no protocol.
func (r *run) summarize() {
	if !r.o.Has("v") {
		return
	}
	line := fmt.Sprintf("\nsent %s bytes  received 0 bytes  %s.00 bytes/sec\ntotal size is %s  speedup is %.2f",
		r.size(r.sent), grouped(r.sent), r.size(r.total), float64(r.total)/float64(max(r.sent, 1)))
	if r.dry {
		line += " (DRY RUN)"
	}
	r.say(line)
}

func (r *run) size(n int64) string {
	if !r.o.Has("h") || n < 1000 {
		return grouped(n)
	}
	value, unit := float64(n)/1000, 0
	for value >= 1000 {
		value /= 1000
		unit++
	}
	return fmt.Sprintf("%.2f%c", value, "KMGTPE"[unit])
}

func grouped(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
