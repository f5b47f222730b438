//go:build !js

package spec

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"

	"github.com/vsh/vsh/builtins/host"
)

func (b *builder) addHost() error {
	if len(b.Host.Programs) == 0 {
		return nil
	}
	door, err := host.New(host.Config{
		Programs:  b.Host.Programs,
		Folders:   b.Host.Folders,
		Network:   b.Host.Network,
		Cache:     b.buildCache(),
		Memory:    int64(b.Host.Memory),
		Processes: int(b.Host.Processes),
		Disk:      int64(b.Host.Disk),
	})
	if err != nil {
		return err
	}
	maps.Copy(b.config.Commands, door.Commands())
	b.config.Loaders = append(b.config.Loaders, door)
	return nil
}

// buildCache returns the folder for this workspace under these rules. A build may hold a file that other rules would hide.
func (b *builder) buildCache() string {
	workspace, err := filepath.Abs(b.Workspace)
	if b.Host.Cache == "" || b.Workspace == "" || err != nil {
		return ""
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %v %#v", workspace, b.config.Ignore, b.config.HideSecrets, b.Mounts))
	return filepath.Join(b.Host.Cache, fmt.Sprintf("%s-%x", filepath.Base(workspace), key[:8]))
}
