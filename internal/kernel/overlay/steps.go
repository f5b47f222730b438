package overlay

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/gitplan"
	"github.com/vsh/vsh/internal/kernel/transaction"
)

// A stepMaker turns the items of a part that are to be written into the steps of a transaction.
type stepMaker struct {
	*commit
	part    *part
	canLink bool

	steps    []*transaction.Step
	items    map[*transaction.Step]*item
	cost     int64                        // the bytes that the steps add to the host
	first    map[uint64]*transaction.Step // the step that makes each file
	names    map[uint64]int               // how many names each file has among the items
	placed   map[string]bool              // in lower case: what is made, and the folders above it
	origins  map[uint64]*item
	crossing map[uint64]bool // the host's files that a file of another mount is a copy of
}

func (c *commit) stepsOf(part *part, canLink bool) (steps []*transaction.Step, cost int64) {
	s := &stepMaker{commit: c, part: part, canLink: canLink}
	s.survey()
	for _, it := range part.items {
		if it.isWritten() {
			c.meter.Reserve(itemCost / 2)
			s.add(it)
		}
	}
	s.markVacated()
	s.openFolders()
	slices.SortStableFunc(s.steps, s.compare)
	return s.steps, s.cost
}

func (s *stepMaker) survey() {
	s.items = map[*transaction.Step]*item{}
	s.first = map[uint64]*transaction.Step{}
	s.names = map[uint64]int{}
	s.placed = map[string]bool{}
	s.origins = map[uint64]*item{}
	s.crossing = map[uint64]bool{}
	for it := range s.plan.items {
		if it.mount != s.part.mount {
			if it.after != nil {
				s.crossing[it.after.source] = true
			}
			continue
		}
		if it.before != nil {
			s.origins[it.before.ino] = it
		}
		if it.write.isRegular() {
			s.names[it.write.ino]++
		}
		for name := it.path; it.isWritten() && it.write != nil && name != "."; name = path.Dir(name) {
			s.placed[strings.ToLower(name)] = s.placed[strings.ToLower(name)] || !it.write.isDir() && name == it.path
		}
	}
}

func (s *stepMaker) emit(it *item, step transaction.Step) *transaction.Step {
	step.Path = it.path
	if it.write != nil {
		step.Mode, step.ModTime, step.Size = it.write.mode, it.write.mtime, it.write.size
	}
	if r := it.repository; r != nil {
		role := it.role()
		step.Unit = r.common
		step.StageIn = r.dir // git takes any file among its refs or objects for one
		step.Locks = !r.isNew && !r.plan.Removed && role >= gitplan.Ref && role != gitplan.Reflog && role != gitplan.Lock &&
			!it.now.isDir() && !it.write.isDir()
		if role == gitplan.Index && it.now.isRegular() {
			if content, err := it.now.bytes(); err == nil {
				step.Digest = gitplan.IndexDigest(content)
			}
		}
	}
	s.steps = append(s.steps, &step)
	s.items[&step] = it
	return &step
}

func (s *stepMaker) add(it *item) {
	if it.write == nil || it.now != nil && it.now.isDir() != it.write.isDir() {
		s.remove(it)
	}
	switch {
	case it.write == nil:
	case it.write.isDir():
		if !it.now.isDir() {
			s.emit(it, transaction.Step{Action: transaction.MakeDir, Phase: transaction.Placing})
		}
		s.emit(it, transaction.Step{Action: transaction.SetMode, Phase: transaction.Finishing})
	case !it.write.isRegular():
		s.emit(it, transaction.Step{Action: transaction.Put, Phase: transaction.Placing, Target: it.write.text})
	case it.write.lower == "" || it.parted || !s.canReuse(it):
		s.writeFile(it)
	default:
		s.reuseFile(it)
	}
}

// remove comes before the new files, unless something needs the old one until they are there: a
// repository, or the other half of a move between mounts. What is in a new file's way cannot wait.
func (s *stepMaker) remove(it *item) {
	step := transaction.Step{Action: transaction.Remove, Phase: transaction.Finishing}
	step.LiveOnly = it.write == nil && it.before != nil && s.crossing[it.before.ino]
	if s.isInTheWay(it.path) || it.repository == nil && !step.LiveOnly && !it.now.isDir() {
		step.Phase = transaction.Clearing
	}
	s.emit(it, step)
}

// isInTheWay ignores letter case, as the host may.
func (s *stepMaker) isInTheWay(name string) bool {
	name = strings.ToLower(name)
	if _, isNeeded := s.placed[name]; isNeeded {
		return true
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if s.placed[dir] { // a file goes there
			return true
		}
	}
	return false
}

// canReuse reports whether the host's file that supplies an item's content can itself take the item's name.
func (s *stepMaker) canReuse(it *item) bool {
	write := it.write
	if write.lower == it.path || it.now.isRegular() && write.taken.inode != 0 && it.now.taken.inode == write.taken.inode {
		return true
	}
	source := s.part.byPath[write.lower]
	switch {
	case it.mount.ignore != nil && mayHoldPasswords(it.mount.layer, write.lower):
		return false // under another name they would not be hidden
	case source == nil || !s.isMoved(source, write) && source.after.ino != write.ino:
		return false // it stays, as a file of its own
	case !s.canLink:
		return s.isMoved(source, write) && s.names[write.ino] == 1 && source.repository == nil
	}
	return true
}

// isMoved reports whether the source of a file gives up its name.
func (s *stepMaker) isMoved(source *item, write *version) bool {
	return source.write == nil || source.write.ino != write.ino && source.isWritten()
}

// reuseFile moves, links, patches or changes the mode of the host's own file, which so keeps all else that it has.
func (s *stepMaker) reuseFile(it *item) {
	write := it.write
	isThere := write.lower == it.path || it.now.isRegular() && it.now.taken.inode != 0 && it.now.taken.inode == write.taken.inode
	if !isThere {
		s.emit(it, transaction.Step{Action: transaction.Put, Phase: transaction.Placing, Source: write.lower, Unit: it.path})
	}
	if write.inherited == 0 && write.mode == write.taken.mode || isThere && it.implied {
		return
	}
	step := transaction.Step{Action: transaction.Amend, Phase: transaction.Amending, Unit: it.path}
	step.Follows = !isThere || s.names[write.ino] > 1
	if write.inherited > 0 {
		step.Write = write.writeChunks
		step.Keep = write.inherited
		step.From = write.inherited
		for index := range write.content.Chunks.All() {
			step.From = min(step.From, index*chunks.Size)
			break
		}
	}
	s.emit(it, step)
}

func (s *stepMaker) writeFile(it *item) {
	write := it.mount.withPasswords(it.path, it.write)
	step := transaction.Step{Action: transaction.Put, Phase: transaction.Placing, Write: write.writeWhole}
	if original := cmp.Or(s.origins[write.ino], s.origins[write.source]); original != nil && original.path != it.path && original.write == nil {
		step.Like = original.path
	} else if it.now.isRegular() {
		step.Like = it.path
	}
	hasOtherNames := it.now.isRegular() && it.now.taken.links > 1 && s.names[write.ino] > 1 && !it.parted
	switch {
	case hasOtherNames && !s.canLink: // only writing into it keeps them
		step.Action, step.Phase, step.Follows = transaction.Amend, transaction.Amending, true
	case write.ino != 0 && !it.parted:
		step.SameAs = s.first[write.ino]
	}
	emitted := s.emit(it, step)
	emitted.Size = write.size
	s.cost += s.costOf(it, step)
	if s.first[write.ino] == nil && step.Action == transaction.Put {
		s.first[write.ino] = emitted
	}
}

// costOf leaves out what only takes the place of as much on the host.
func (s *stepMaker) costOf(it *item, step transaction.Step) int64 {
	switch {
	case it.implied || it.after == nil || step.SameAs != nil && s.canLink:
		return 0
	case it.write.lower != "" && step.SameAs == nil && (it.parted || s.part.byPath[it.write.lower] != nil && s.part.byPath[it.write.lower].isWritten()):
		return it.write.content.Cost
	case it.write.lower != "" || !s.canLink && it.after.size > it.after.content.Cost && s.part.mount.hasNoHoles():
		return it.write.size
	}
	return it.after.content.Cost
}

// hasNoHoles reports whether a source may store the zeros of a sparse file: one that is no folder of a real filesystem.
func (m *mount) hasNoHoles() bool {
	top, _ := m.layer.lstat(".")
	return top.inode == 0
}

// markVacated lets the last step that needs a source rename it.
func (s *stepMaker) markVacated() {
	last := map[string]*transaction.Step{}
	for _, step := range s.steps {
		if step.Source != "" {
			last[step.Source] = step
		}
	}
	for source, step := range last {
		step.Vacates = s.isMoved(s.part.byPath[source], s.items[step].write)
	}
}

// openFolders makes writable for the time of the commit the folders that the script made so for a time.
func (s *stepMaker) openFolders() {
	looked := map[string]bool{".": true}
	for _, step := range slices.Clone(s.steps) {
		dir := path.Dir(step.Path)
		if looked[dir] || step.Action == transaction.Amend || step.Action == transaction.SetMode {
			continue
		}
		looked[dir] = true
		now, _ := s.onHost(s.part.mount, dir)
		if !now.isDir() || now.mode&0o300 == 0o300 {
			continue
		}
		opened := &item{delta: delta{path: dir}, write: &version{mode: now.mode | 0o700}}
		s.emit(opened, transaction.Step{Action: transaction.SetMode, Phase: transaction.Gathering})
		if own := s.part.byPath[dir]; own == nil || !own.isWritten() {
			closed := &item{delta: delta{path: dir}, write: &version{mode: now.mode}}
			s.emit(closed, transaction.Step{Action: transaction.SetMode, Phase: transaction.Finishing})
		}
	}
}

// compare orders the steps of a phase. Folders are made before their files, and are removed or
// closed after them. In a repository, nothing is made before what it names, or removed after it.
func (s *stepMaker) compare(a, b *transaction.Step) int {
	if order := cmp.Or(cmp.Compare(a.Phase, b.Phase), cmp.Compare(s.rank(a), s.rank(b))); order != 0 {
		return order
	}
	if a.Phase == transaction.Clearing || a.Phase == transaction.Finishing {
		return strings.Compare(b.Path, a.Path)
	}
	return strings.Compare(a.Path, b.Path)
}

func (s *stepMaker) rank(step *transaction.Step) int {
	const folders = 100
	it := s.items[step]
	switch {
	case step.Action == transaction.MakeDir:
		return -folders
	case step.Action == transaction.SetMode, step.Action == transaction.Remove && it.now.isDir():
		return folders
	case it.repository == nil:
		return -folders + 1
	case step.Action == transaction.Remove:
		return -int(it.role())
	}
	return int(it.role())
}
