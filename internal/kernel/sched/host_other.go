//go:build !js

package sched

func yieldToHost() {}
