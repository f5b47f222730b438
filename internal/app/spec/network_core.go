//go:build js && !git

package spec

import "errors"

type networkParts struct{}

func (b *builder) addNetwork() error {
	if len(b.Network.Allow) > 0 {
		return errors.New(`"network.allow" needs the larger module: give vsh/vsh-git.wasm to init, before the first shell`)
	}
	return nil
}
