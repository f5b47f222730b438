//go:build !js || git

package spec

import "github.com/vsh/vsh/builtins/git"

func (b *builder) addGit() error {
	b.config.Commands["git"] = git.Command
	return nil
}
