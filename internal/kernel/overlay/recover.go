package overlay

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/transaction"
)

// recovery is what a filesystem knows of commits that have stopped half way, its own or another process's.
type recovery struct {
	checked bool // no mount has one
	// outdated says that the host may have changes which are still pending here: the shell was
	// loaded, or has just finished a commit that another began.
	outdated bool
	notes    []string
}

// Recover finishes a commit that has stopped, before the host is used. After its first success it costs nothing.
func (f *FS) Recover(memory Memory) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.recovery.checked {
		_, unlock, err := f.lockHosts(f.mountsInMidCommit())
		if err != nil && !errors.Is(err, transaction.ErrForeign) { // that one stops only a commit
			return err
		}
		if err == nil {
			unlock()
		}
		f.recovery.checked = true
	}
	if f.recovery.outdated {
		f.recovery.outdated = !f.dropArrived(memory)
	}
	return nil
}

// TakeNotes returns, once, what a person should know of the commits that were recovered.
func (f *FS) TakeNotes() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	notes := f.recovery.notes
	f.recovery.notes = nil
	return notes
}

func (f *FS) mountsInMidCommit() (mounts []*mount) {
	for m := range f.reviewedMounts {
		if !f.canCommit(m) {
			continue
		}
		if _, err := m.layer.kind(transaction.Folder); err != syscall.ENOENT && err != syscall.EACCES {
			mounts = append(mounts, m)
		}
	}
	return mounts
}

// lockHosts waits for the turn with the sources of some mounts, and finishes what was begun in them.
func (f *FS) lockHosts(mounts []*mount) (hosts map[*mount]*transaction.Host, unlock func(), err error) {
	hosts = map[*mount]*transaction.Host{}
	for _, m := range mounts {
		hosts[m] = m.transactionHost()
	}
	// Folders of the host are locked in the order of their paths, so that no two commits wait for each other.
	pathOf := func(m *mount) string {
		name, _ := hosts[m].Key.(string)
		return name
	}
	slices.SortStableFunc(mounts, func(a, b *mount) int { return strings.Compare(pathOf(a), pathOf(b)) })
	var unlocks []func()
	unlock = func() {
		for _, one := range unlocks {
			one()
		}
	}
	for i, m := range mounts {
		if slices.ContainsFunc(mounts[:i], func(other *mount) bool { return hosts[other].IsSame(hosts[m]) }) {
			err = fmt.Errorf("%s shows the same folder as another mount, and both have changes; discard those of one", m.path)
		} else {
			unlocks = append(unlocks, hosts[m].Lock())
			err = f.recoverHost(m, hosts[m])
		}
		if err != nil {
			unlock()
			return nil, nil, err
		}
	}
	return hosts, unlock, nil
}

func (f *FS) recoverHost(m *mount, host *transaction.Host) error {
	t, err := transaction.Recover(host)
	if t == nil {
		return err
	}
	f.forgetHostFolders()
	f.recovery.outdated = true
	f.recovery.checked = f.recovery.checked && err == nil
	if err == nil {
		f.recovery.notes = append(f.recovery.notes, "a commit to "+m.path+" had stopped half way, and is now finished")
	}
	for _, failure := range t.Failures {
		f.recovery.notes = append(f.recovery.notes, failure.Error())
	}
	return err
}

// dropArrived takes out of the overlay the changes that the host has already, and reports whether it could.
func (f *FS) dropArrived(memory Memory) bool {
	if f.baseline != nil || !slices.ContainsFunc(f.mounts, f.canCommit) {
		return true
	}
	p := &plan{memory: memory, meter: budget.Unlimited(), options: CommitOptions{AllowGitHooks: true}}
	return f.withPlan(p, func(p *plan) error {
		for it := range p.items {
			it.chosen = it.verdict == settled && (it.after.isDir() || !it.isVoid())
		}
		return p.settle()
	}) == nil
}

// hasLostSources reports whether the host has changed a file or folder that a moved or patched
// one is read from. That is what a commit leaves whose shell was not saved after it.
func (f *FS) hasLostSources() bool {
	for _, n := range f.inodes.All() {
		m := f.mounts[n.mount]
		if n.lower == "" || len(n.links) == 0 || !f.canCommit(m) {
			continue
		}
		isInPlace := n.lower == join(f.node(n.links[0].dir).lower, n.links[0].name)
		if isInPlace && n.inherited == 0 {
			continue
		}
		if now, err := m.layer.lstat(n.lower); err != nil || now.stamp() != n.stamp {
			return true
		}
	}
	return false
}
