package overlay

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/chunks"
	"github.com/vsh/vsh/internal/kernel/gitplan"
	"github.com/vsh/vsh/internal/kernel/transaction"
)

// Errors of a commit and of a discard.
var (
	ErrConflict   = transaction.ErrChanged
	ErrUnfinished = transaction.ErrUnfinished
	ErrNoChange   = errors.New("no pending change")
)

// CommitOptions say what Commit writes.
type CommitOptions struct {
	Paths         []string // files, folders or globs; all by default
	Overwrite     bool     // replace what someone else has changed
	SkipConflicts bool     // leave such paths pending, and write the others
	AllowGitHooks bool     // also write what would make the host's git run a program
}

// A CommitReport says what Commit did. What was not written stays pending.
type CommitReport struct {
	Written   []Change `json:"written"`
	Merged    []string `json:"merged,omitempty"` // written with someone else's changes too
	Conflicts []string `json:"conflicts,omitempty"`
	HeldBack  []string `json:"heldBack,omitempty"`
	// Reasons has the cause of each conflict and of each holding back.
	Reasons map[string]string `json:"reasons,omitempty"`
}

// Commit writes pending changes to the host. Unless the options say otherwise, it writes nothing
// if there is a conflict, and the error is ErrConflict. After an error that is not ErrUnfinished,
// what the report does not list as written is still pending.
func (f *FS) Commit(memory Memory, o CommitOptions) (CommitReport, error) {
	return f.commit(&plan{options: o, memory: memory})
}

func (f *FS) commit(p *plan) (report CommitReport, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.recharge(0)
	if f.baseline != nil {
		return report, errors.New("the shell has a baseline, so a review would not show all that a commit writes")
	}
	hosts, unlock, err := f.lockHosts(f.touchedMounts())
	if err != nil {
		return report, err
	}
	defer unlock()
	err = f.withPlan(p, func(p *plan) error {
		c := &commit{plan: p, hosts: hosts, report: &report, patchedOver: map[uint64]chunks.Content{}}
		return c.run()
	})
	return report, err
}

// touchedMounts returns those that have changes, or a commit to finish.
func (f *FS) touchedMounts() (mounts []*mount) {
	if !f.recovery.checked {
		mounts = f.mountsInMidCommit()
	}
	for m := range f.reviewedMounts {
		if top := f.top(m); top.node != nil && f.canCommit(m) && !slices.Contains(mounts, m) {
			mounts = append(mounts, m)
		}
	}
	return mounts
}

// A commit carries out a plan.
type commit struct {
	*plan
	hosts        map[*mount]*transaction.Host
	report       *CommitReport
	transactions []*transaction.Transaction

	doomed      []doomed
	patchedOver map[uint64]chunks.Content // what patches destroy of those, by their keys
}

func (c *commit) run() error {
	for _, part := range c.parts {
		part.chooseFolders()
	}
	if err := c.check(); err != nil {
		return err
	}
	if err := c.keepRelics(); err != nil {
		return err
	}
	if err := c.decide(); err != nil {
		c.fs.recovery.checked = false // what could not be cleared away now is at the next use
		return err
	}
	err := transaction.Run(c.transactions...)
	c.fs.forgetHostFolders()
	unfinished := errors.Is(err, ErrUnfinished)
	if err != nil && !unfinished {
		return err
	}
	// A transaction that has stopped will be finished, so its changes are no longer the shell's.
	c.fs.recovery.checked = !unfinished
	failures := c.noteFailures()
	for _, part := range c.parts {
		c.report.Written = append(c.report.Written, summarize(part.mount, part.shownDeltas((*item).isWritten))...)
	}
	c.noteWritten(!unfinished)
	c.markHistory()
	settleErr := c.settle()
	c.fs.recovery.outdated = c.fs.recovery.outdated || settleErr != nil
	return errors.Join(err, failures, settleErr)
}

// check reports what is stopped, and fails unless the rest can be written.
func (c *commit) check() error {
	var conflicts []string
	for it := range c.items {
		switch {
		case !it.chosen || it.verdict == settled:
			continue
		case it.mount.source == nil:
			return errors.New("there is no workspace to commit to")
		case !c.fs.canCommit(it.mount):
			return fmt.Errorf("%s: %w", it.mount.path, syscall.EROFS)
		case it.verdict == toWrite && it.merged:
			c.report.Merged = append(c.report.Merged, it.label())
		}
		if it.verdict == toWrite || !c.isWorthNaming(it) {
			continue
		}
		if c.report.Reasons == nil {
			c.report.Reasons = map[string]string{}
		}
		c.report.Reasons[it.label()] = it.reason
		if it.verdict == heldBack {
			c.report.HeldBack = append(c.report.HeldBack, it.label())
		} else {
			conflicts = append(conflicts, it.label())
		}
	}
	c.report.Conflicts = conflicts
	if held := c.report.HeldBack; len(held) > 0 && c.exactly != nil { // an undo is whole or nothing
		return fmt.Errorf("%q cannot be taken back on the host: %s", held[0], c.report.Reasons[held[0]])
	}
	if len(conflicts) == 0 || c.options.SkipConflicts {
		return nil
	}
	c.report.Merged = nil
	const mostNamed = 20
	named := strings.Join(conflicts[:min(len(conflicts), mostNamed)], ", ")
	if len(conflicts) > mostNamed {
		named += fmt.Sprintf(" and %d more", len(conflicts)-mostNamed)
	}
	return fmt.Errorf("%s: %w", named, ErrConflict)
}

// isWorthNaming passes over the many files of a repository that are stopped only with the rest of it.
func (c *commit) isWorthNaming(it *item) bool {
	r := it.repository
	switch {
	case r == nil:
		return !it.spread || !it.write.isDir()
	case r.plan == nil || r.plan.Broken != "":
		return it == r.items[slices.IndexFunc(r.items, func(other *item) bool { return other.verdict != settled })]
	}
	return !it.spread
}

// decide stages the steps of each mount, and writes them down if the host is still as the plan has it.
func (c *commit) decide() (err error) {
	defer func() {
		for _, t := range c.transactions {
			if err != nil {
				t.Abandon()
			}
		}
	}()
	troubled := c.fs.watch()
	room := max(c.fs.config.MaxBytes, c.fs.bytes)
	for _, part := range c.parts {
		if !slices.ContainsFunc(part.items, (*item).isWritten) {
			continue
		}
		host := c.hosts[part.mount]
		steps, cost := c.stepsOf(part, host.CanLink())
		if room -= cost; room < 0 {
			return fmt.Errorf("%s: as copies, and without holes, the files pass the limit on disk: %w", part.mount.path, syscall.ENOSPC)
		}
		t, err := transaction.Stage(host, steps)
		if err != nil {
			return err
		}
		c.transactions = append(c.transactions, t)
	}
	confirmErr := c.confirm()
	if err := firstError(troubled(), confirmErr); err != nil {
		return err
	}
	for _, t := range c.transactions {
		if err := t.Decide(); err != nil {
			return err
		}
	}
	return nil
}

// confirm looks at the host again, since planning and staging take time. From here on each step
// looks at its own file.
func (c *commit) confirm() error {
	c.fs.forgetHostFolders()
	for it := range c.items {
		if !it.isWritten() || it.now.isDir() {
			continue
		}
		now, _ := c.onHost(it.mount, it.path)
		isSame := now == nil && it.now == nil || now != nil && it.now != nil && it.now.taken.matches(now.taken)
		if !isSame || it.write.isRegular() && it.write.check() != nil {
			c.report.Conflicts = append(c.report.Conflicts, it.label())
			return fmt.Errorf("%s: %w during the commit", it.label(), ErrConflict)
		}
	}
	return nil
}

// noteFailures leaves pending what the host has refused, but for a moved file, which is there under another name.
func (c *commit) noteFailures() (all error) {
	for _, t := range c.transactions {
		for _, failure := range t.Failures {
			all = errors.Join(all, failure)
			for _, part := range c.parts {
				it := part.byPath[failure.Path]
				if it == nil || c.hosts[part.mount] != t.Host() {
					continue
				}
				it.chosen = false
				if failure.Kept != "" && it.write.isRegular() && it.write.lower != "" && it.write.lower != it.path {
					it.verdict, it.chosen = settled, true
				}
			}
		}
	}
	return all
}

func (c *commit) markHistory() {
	if c.fs.history.entries.Len() == 0 {
		return
	}
	labels := map[string]bool{}
	for it := range c.items {
		if it.isWritten() || it.chosen && it.verdict == settled && !it.isVoid() {
			labels[it.label()] = true
		}
	}
	c.fs.newOwner() // an entry's table may be shared with a checkpoint
	c.fs.markCommitted(labels)
}

// noteWritten makes what was written the base of the script's next change to it.
func (c *commit) noteWritten(isThere bool) {
	f := c.fs
	f.foldSightings()
	for it := range c.items {
		if !it.isWritten() || it.write.isDir() || it.now.isDir() && it.write == nil {
			continue
		}
		if it.write != nil && isThere {
			it.mount.noteWritten(it.path)
		}
		seen := sighting{ino: lowerIno(it.mount.seed, it.path), stamp: forgetStamp}
		if it.write.isRegular() && isThere && it.repository == nil && !it.implied {
			seen = f.sightingOf(it, seen.ino)
		}
		f.setSeen(seen)
	}
	if isThere {
		c.redirectRelics()
	}
}

func (f *FS) sightingOf(it *item, ino uint64) sighting {
	attrs, err := it.mount.layer.lstat(it.path)
	if err != nil {
		return sighting{ino: ino, stamp: forgetStamp}
	}
	seen := sighting{ino: ino, stamp: attrs.stamp()}
	if it.merged {
		seen.stamp = mergedStamp
		attrs = attributes{mode: attrs.mode, size: it.after.size}
	}
	if it.after.lower == "" && it.after.size <= maxText && it.after.size == attrs.size {
		seen.text = &origin{attributes: attrs, kept: true, content: it.after.content}
	}
	return seen
}

// settle takes out of the overlay what the host now has.
func (p *plan) settle() error {
	waiting := map[*item]bool{} // groups of which something stays pending
	for it := range p.items {
		if it.verdict != settled && !it.isWritten() {
			waiting[it.group()] = true
		}
	}
	for _, part := range p.parts {
		var rest []pending
		for _, it := range part.items {
			isDone := it.isWritten() || it.chosen && it.verdict == settled && !waiting[it.group()]
			switch {
			case it.implied:
			case !isDone:
				rest = append(rest, pending{delta: it.delta})
			case it.after.isRegular() && p.fs.isOpen(it.after.ino):
				rest = append(rest, it.whileOpen())
			}
		}
		if err := p.fs.keepOnly(part.mount, rest); err != nil {
			return err
		}
	}
	return nil
}

// whileOpen returns what stays of a file that is done with, since a handle may go on writing to it.
func (it *item) whileOpen() pending {
	if it.merged || it.verdict == settled && it.isVoid() {
		return pending{delta: it.delta} // what it goes on to write is still a change of the old base
	}
	after := *it.after
	if after.lower != "" {
		after = version{ino: after.ino, mode: after.mode, mtime: after.mtime, lower: it.path}
	}
	return pending{delta: delta{path: it.path, after: &after}, retaken: true}
}

func (f *FS) forgetHostFolders() {
	for _, m := range f.mounts {
		if host, ok := m.layer.(*hostLayer); ok {
			host.forget()
		}
	}
}

func (m *mount) transactionHost() *transaction.Host {
	host := &transaction.Host{Fs: m.source, Key: m.source, Digest: gitplan.IndexDigest}
	if dir, ok := m.source.(*hostDir); ok {
		host.Key = dir.realPath()
	}
	if l, ok := m.layer.(aferoLayer); ok {
		host.Prefix = l.prefix()
	}
	return host
}

// prefix returns "/" for a source that keeps absolute names.
func (l aferoLayer) prefix() string {
	entries, _ := l.list(".")
	if len(entries) == 0 {
		return ""
	}
	name, _, _ := l.name(entries[0].Name)
	if patient, ok := l.fs.(*patientFs); ok {
		name = patient.sourceName(name)
	}
	if path.IsAbs(name) {
		return "/"
	}
	return ""
}
