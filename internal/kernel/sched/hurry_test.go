package sched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyOtherSharesSeeAHurry(t *testing.T) {
	light, other := &Share{Cores: 1}, &Share{Cores: 1}
	done := light.Hurry()
	assert.False(t, light.othersHurry())
	done()
	done()
	assert.False(t, other.othersHurry())
	assert.Zero(t, hurried.Load())
}

func TestABusyShareCannotHurry(t *testing.T) {
	busy, other := &Share{Cores: 1}, &Share{Cores: 1}
	busy.Spend(time.Hour)
	defer busy.Hurry()()
	assert.False(t, other.othersHurry())
}

func TestAHurryEndsByItself(t *testing.T) {
	light, other := &Share{Cores: 1}, &Share{Cores: 1}
	defer light.Hurry()()
	assert.Eventually(t, func() bool { return !other.othersHurry() }, time.Minute, time.Millisecond)
}

func TestOnlyABusyShareGivesWayAndNotForEver(t *testing.T) {
	hurried.Add(1) // as in an endless stream of requests
	defer hurried.Add(-1)
	busy, rested := &Share{Cores: 1}, &Share{Cores: 1}
	busy.Spend(time.Hour)
	assert.True(t, busy.shouldGiveWay())
	assert.False(t, rested.shouldGiveWay())
	busy.GiveWay()
	assert.True(t, busy.shouldGiveWay(), "it went on all the same")
}
