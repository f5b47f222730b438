package spec

import "errors"

func (b *builder) addHost() error {
	if len(b.Host.Programs) > 0 {
		return errors.New(`"host.programs" cannot work in JavaScript, which has no jail for them`)
	}
	return nil
}
