package spec

import "errors"

func (b *builder) addNetwork() error {
	if len(b.Network.Allow) > 0 {
		return errors.New(`"network.allow" cannot work in JavaScript`)
	}
	return nil
}
