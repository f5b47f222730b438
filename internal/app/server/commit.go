package server

import (
	"context"
	"errors"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/server/store"
)

// commit stores what the call changed, with the reply to give to its retries if replyKey is set.
func (h *hold) commit(replyKey string, reply store.Data) error {
	h.touched = true
	if h.c.ctx.Err() != nil {
		return context.Cause(h.c.ctx)
	}
	s := &saving{server: h.c.Server, resident: h.resident, pacer: h.c.pacer(), replyKey: replyKey, reply: reply}
	if err := s.append(); err != nil {
		return err
	}
	h.renewal.finish()
	h.renewal = nil
	return nil
}

// abandon undoes a change that was not committed. If the store took it after all, its version
// is now ahead, and the next call catches up.
func (h *hold) abandon() {
	if h.renewal == nil {
		return
	}
	if h.sh != nil && (h.touched || !h.hasJobs) && h.undo() != nil {
		h.unload()
	}
	if h.touched {
		h.c.journal("undone")
	}
	h.renewal.giveUp()
}

// storeJobs stores what a shell's jobs have written since its last run.
func (s *Server) storeJobs(r *resident) error {
	record, err := s.lease(r.key, s.config.Lease)
	if err != nil {
		return err
	}
	renewal := s.renew(r.key, func(error) {}) // if the lease is lost, the write is refused
	defer renewal.giveUp()
	if !r.isAt(record) {
		return store.ErrStale
	}
	return (&saving{server: s, resident: r, pacer: &pacer{ctx: context.Background(), tenant: r.tenant}}).append()
}

// A saving is a shell's next version on its way to the store. Whoever makes it has the turn and the lease.
type saving struct {
	*resident
	server   *Server
	pacer    *pacer
	replyKey string
	reply    store.Data
}

// append stores the difference from the last version.
func (s *saving) append() error {
	hasJobs := len(s.sh.Processes()) > 0 // before the delta, which a job that ends now may miss
	delta, err := s.sh.NewDelta(s.stored)
	if err != nil {
		return err
	}
	logSize := s.record.Bytes + delta.Size()
	whole, err := s.wholeIfDue(logSize, delta.Checkpoint)
	switch {
	case err != nil:
	case whole != nil:
		err = s.write(whole, true)
	default:
		err = s.write(delta, false)
	}
	if errors.Is(err, errByteQuota) && s.outdated { // the whole need not be the smaller
		err = s.write(delta, false)
	}
	if errors.Is(err, errByteQuota) {
		err = s.squeeze(logSize)
	}
	if err == nil {
		s.setHasJobs(hasJobs)
	}
	return err
}

// wholeIfDue returns the whole shell once its log would be twice its size. As much has then been
// appended as is now written, which keeps the cost of each write in proportion on average.
func (s *saving) wholeIfDue(logSize int64, now *vsh.Checkpoint) (*vsh.Delta, error) {
	if s.outdated {
		return s.newWhole()
	}
	const slack = 64 << 10
	if logSize <= 2*(now.Size()+s.underrun)+slack {
		return nil, nil
	}
	whole, err := s.newWhole()
	if err != nil || logSize <= whole.Size()+whole.Size()/2 { // the estimate was wrong
		return nil, err
	}
	return whole, nil
}

func (s *saving) newWhole() (*vsh.Delta, error) {
	if s.record.Bytes > store.MaxInline {
		defer s.pacer.begin()()
	}
	whole, err := s.sh.NewDelta(nil)
	if err == nil {
		s.underrun = max(0, whole.Size()-whole.Checkpoint.Size())
	}
	return whole, err
}

// squeeze is for a tenant that is out of stored bytes. The whole shell may be smaller than its
// log, and if need be it goes without its history, so that deleting files does make room.
func (s *saving) squeeze(logSize int64) error {
	for _, prepare := range []func() error{func() error { return nil }, s.sh.ClearHistory} {
		if err := prepare(); err != nil {
			return err
		}
		whole, err := s.newWhole()
		if err != nil {
			return err
		}
		if whole.Size() >= logSize {
			continue
		}
		if err := s.write(whole, true); !errors.Is(err, errByteQuota) {
			return err
		}
	}
	return errByteQuota
}

func (s *saving) write(delta *vsh.Delta, isWhole bool) error {
	w := store.Write{Key: s.key, Holder: s.server.replica, Version: s.record.Version, Quota: s.tenant.quota}
	w.Delta = pacedData{delta, s.pacer}
	w.Whole = isWhole
	size := delta.Size()
	if s.reply != nil {
		w.ReplyKey = s.replyKey
		w.Reply = pacedData{s.reply, s.pacer}
		size += s.reply.Size()
	}
	replaced := int64(0)
	if isWhole {
		replaced = s.record.Bytes
	}
	err := s.server.transfer(s.pacer, size, func() error {
		ctx, cancel := s.tenant.throttle.storeContext(size + replaced)
		defer cancel()
		start := time.Now()
		defer func() { s.server.metrics.commits.observe(time.Since(start)) }()
		return storeFailure(s.server.config.Store.Append(ctx, w))
	})
	if err != nil {
		return err
	}
	s.server.metrics.written.Add(delta.Size())
	s.record.Version++
	s.record.Bytes += delta.Size() - replaced
	s.stored = delta.Checkpoint
	s.outdated = false
	return nil
}

// transfer calls write, which stores so many bytes, once its lane is free. The work that made
// them would be lost with a refusal, so it waits long, and its memory is overdrawn.
func (s *Server) transfer(p *pacer, size int64, write func() error) error {
	const buffers, bytesPerTableByte = 3 << 20, 256
	held := min(2*size, buffers) + size/bytesPerTableByte
	p.tenant.memory.overdraw(held)
	defer p.tenant.memory.Give(held)
	leave, err := p.enterLane(p.ctx, size, 10*s.config.QueueTimeout)
	if err != nil {
		return err
	}
	defer leave()
	return write()
}
