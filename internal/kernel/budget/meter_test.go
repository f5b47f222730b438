package budget

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

type polls []int

func (p *polls) Poll(steps int) { *p = append(*p, steps) }

func TestAnInterruptMakesTheNextStepPoll(t *testing.T) {
	for name, step := range map[string]func(*Meter){"Tick": (*Meter).Tick, "Work": func(m *Meter) { m.Work(1) }, "Scan": func(m *Meter) { m.Scan(1) }} {
		var seen polls
		m := NewMeter(NewPool(0, nil), 1, &seen)
		step(&m)
		m.Interrupt()
		step(&m)
		step(&m)
		assert.Equal(t, polls{2}, seen, name)
	}
}
