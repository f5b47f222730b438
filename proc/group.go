package proc

import "syscall"

// Every process is in a process group, and every group in a session, each named by the id of
// the process that began it. A child starts in its parent's. Only a process itself changes its
// own, under the machine's lock, or its parent does before it starts.

// ownID stands for the id that a child will get as it starts.
const ownID = 0

// GroupID returns the id of p's process group.
func (p *Proc) GroupID() int { return p.groupID }

// LeadGroup puts p in a process group of its own, as setpgid(0, 0) does. P may be a child that has not started.
func (p *Proc) LeadGroup() {
	p.machine.mu.Lock()
	defer p.machine.mu.Unlock()
	p.groupID = p.pid
}

// LeadSession puts p in a session and a group of its own, as setsid does. It fails if p already leads a group.
func (p *Proc) LeadSession() error {
	p.machine.mu.Lock()
	defer p.machine.mu.Unlock()
	if p.pid != ownID && p.groupID == p.pid {
		return syscall.EPERM
	}
	p.groupID, p.sessionID = p.pid, p.pid
	return nil
}

// nameGroup gives a child that is starting the group and session that it was told to lead.
func (p *Proc) nameGroup() {
	if p.groupID == ownID {
		p.groupID = p.pid
	}
	if p.sessionID == ownID {
		p.sessionID = p.pid
	}
}

// Kill sends a signal to processes of this shell, as kill(2) does: to one by its id, to the
// caller's group for 0, to all others for -1, and to a group by its negated id. Signal 0 only
// checks that there are any.
func (p *Proc) Kill(pid, sig int) error {
	found := p.signalEach(sig, func(target *Proc) bool {
		switch {
		case pid > 0:
			return target.pid == pid
		case pid == 0:
			return target.groupID == p.groupID
		case pid == -1:
			return target != p
		default:
			return target.groupID == -pid
		}
	})
	p.check()
	if !found {
		return syscall.ESRCH
	}
	return nil
}

// SignalGroup sends a signal to the other members of p's group.
func (p *Proc) SignalGroup(sig int) {
	p.signalEach(sig, func(target *Proc) bool { return target != p && target.groupID == p.groupID })
}

func (p *Proc) signalEach(sig int, match func(*Proc) bool) (found bool) {
	m := p.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	for target := m.last; target != nil; target = target.previous {
		if !target.hidden && match(target) {
			m.deliver(target, sig)
			found = true
		}
	}
	return found
}
