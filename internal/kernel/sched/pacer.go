package sched

import "time"

// A Pacer keeps work to a share that is done for a shell while no script runs, such as listing its changes.
type Pacer struct {
	share  *Share // nil for none
	since  time.Time
	isLate func() bool
}

// NewPacer returns a pacer for work that starts now. Once that is late, it is charged but does not wait.
func (s *Scheduler) NewPacer(isLate func() bool) *Pacer {
	return &Pacer{share: s.share, since: time.Now(), isLate: isLate}
}

// Poll is for a meter to call.
func (p *Pacer) Poll(steps int) {
	if p.share == nil {
		return
	}
	now := time.Now()
	paidUntil := p.share.charge(now, min(now.Sub(p.since), time.Duration(steps)*slowestStep))
	for time.Until(paidUntil) > leastWait && !p.isLate() {
		const longestNap = 20 * time.Millisecond // as nothing wakes it
		time.Sleep(min(time.Until(paidUntil), longestNap))
	}
	if !p.isLate() {
		p.share.GiveWay()
	}
	p.since = time.Now()
}
