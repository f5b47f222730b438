package sched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAPacerChargesEvenOnceItNeedNotWait(t *testing.T) {
	share := &Share{Cores: 1e-7} // so that a millisecond takes hours to pay for
	s := New()
	s.SetShare(share)
	pacer := s.NewPacer(func() bool { return true })
	time.Sleep(time.Millisecond)
	pacer.Poll(2048)
	assert.Greater(t, share.Spend(0), time.Hour)
}
