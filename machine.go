package vsh

import (
	"github.com/vsh/vsh/internal/kernel/boot"
	"github.com/vsh/vsh/proc"
)

// These are package boot's types, with proc's filled in.
type (
	machine       = boot.Machine[*proc.Proc, proc.Command, proc.Terminal, proc.ProcessInfo]
	machineConfig = boot.Config[*proc.Proc, proc.Command, proc.Loader, proc.Request]
	runSetup      = boot.Setup[proc.Terminal]
)

func (s *Shell) newMachine() machine {
	limits := s.config.Limits
	construct := boot.Constructor.(func(machineConfig) machine)
	return construct(machineConfig{
		FS:          s.fs,
		Sched:       s.scheduler,
		Pool:        s.pool,
		Command:     s.command,
		IsForeign:   func(name string) bool { return s.config.Commands[name] != nil },
		Loaders:     s.config.Loaders,
		Gate:        s.gate(),
		Observe:     s.config.OnCommand,
		OnRequest:   s.noteRequest,
		MaxProcs:    limits.Processes,
		Depth:       limits.Depth,
		Steps:       limits.Steps,
		Files:       limits.Descriptors,
		JobLifetime: limits.JobLifetime,
		JobOutput:   DefaultLimits().Output,
	})
}
