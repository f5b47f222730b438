//go:build !js

package spec

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"runtime"
	"strings"

	"github.com/vsh/vsh/builtins/curl"
)

func (b *builder) addNetwork() error {
	if len(b.Network.Allow) == 0 {
		return nil
	}
	if runtime.GOOS == "wasip1" {
		return errors.New(`"network.allow" cannot work in WebAssembly, which has no sockets`)
	}
	config, err := b.Network.config()
	if err != nil {
		return err
	}
	commands, err := curl.Commands(config)
	if err != nil {
		return fmt.Errorf(`"network.allow": %w`, err)
	}
	maps.Copy(b.config.Commands, commands)
	return nil
}

func (n Network) config() (curl.Config, error) {
	config := curl.Config{Allow: n.Allow}
	for _, header := range n.Headers {
		value, err := header.secret()
		if err != nil {
			return config, fmt.Errorf(`"network.headers": %w`, err)
		}
		credential := curl.Credential{Destination: header.Destination, Header: http.Header{header.Name: {value}}}
		config.Credentials = append(config.Credentials, credential)
	}
	return config, nil
}

func (h Header) secret() (string, error) {
	switch {
	case (h.Value == "") == (h.FromEnv == ""):
		return "", fmt.Errorf("%s needs either a value or a variable to take it from", h.Name)
	case h.Value != "":
		return h.Value, nil
	case os.Getenv(h.FromEnv) == "":
		return "", fmt.Errorf("%s is not set", h.FromEnv)
	}
	return strings.TrimSpace(os.Getenv(h.FromEnv)), nil
}

// IsOffline reports whether no script can reach another machine.
func (s Spec) IsOffline() bool { return len(s.Network.Allow) == 0 && !s.Host.Network }
