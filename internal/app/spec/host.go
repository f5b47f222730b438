//go:build !js

package spec

import (
	"maps"

	"github.com/vsh/vsh/builtins/host"
)

func (b *builder) addHost() error {
	if len(b.Host.Programs) == 0 {
		return nil
	}
	commands, err := host.Commands(host.Config{
		Programs:  b.Host.Programs,
		Folders:   b.Host.Folders,
		Network:   b.Host.Network,
		Memory:    int64(b.Host.Memory),
		Processes: int(b.Host.Processes),
		Disk:      int64(b.Host.Disk),
	})
	maps.Copy(b.config.Commands, commands)
	return err
}
