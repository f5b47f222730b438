package sched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// race runs a task for each letter, and returns the letters in the order that they were noted.
func race(s *Scheduler, letters string, body func(t *Task, letter rune, note func())) (order string) {
	main := s.Main()
	running := len(letters)
	for _, letter := range letters {
		t := s.NewTask()
		s.Go(t, func() {
			body(t, letter, func() { order += string(letter) })
			running--
			main.Wake()
		})
	}
	for running > 0 {
		main.Park(Forever)
	}
	s.Drain()
	return order
}

func TestTheSeedDecidesTheOrder(t *testing.T) {
	order := func(seed uint64) string {
		return race(NewDeterministic(seed, 0), "abc", func(t *Task, _ rune, note func()) {
			for range 8 {
				note()
				t.Yield(1)
			}
		})
	}
	first := order(1)
	assert.Equal(t, first, order(1))
	assert.NotEqual(t, first, order(2))
}

func TestSleepersWakeByDeadlineInNoRealTime(t *testing.T) {
	s := NewDeterministic(1, 0)
	order := race(s, "3142", func(t *Task, hours rune, note func()) {
		t.Park(time.Duration(hours-'0') * time.Hour)
		note()
	})
	assert.Equal(t, "1234", order)
	assert.Equal(t, Epoch.Add(4*time.Hour), s.Now())
}

func TestAWakeBeforeTheWaitIsKept(t *testing.T) {
	for _, s := range []*Scheduler{New(), NewDeterministic(1, 0)} {
		main := s.Main()
		main.Wake()
		start := s.Now()
		main.Park(time.Minute)
		assert.Less(t, s.Now().Sub(start), time.Minute)
	}
}
