//go:build !js || git

package spec

import (
	"fmt"

	"github.com/vsh/vsh/builtins/git"
)

func (b *builder) addGit() (err error) {
	config := git.Config{HostSettings: b.Git.UserSettings && !b.config.Deterministic}
	config.Transport, err = b.gitTransport()
	if err != nil {
		return err
	}
	b.config.OuterRepository = b.config.OuterRepository || b.Git.OuterRepository
	b.config.Commands["git"], err = git.New(config)
	if err != nil {
		return fmt.Errorf(`"git.userSettings": %w`, err)
	}
	return nil
}
