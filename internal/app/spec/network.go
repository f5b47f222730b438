//go:build !js || git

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
	"github.com/vsh/vsh/proc"
)

// networkParts are apart from the other Parts, so that the npm package's core module links no net/http.
type networkParts struct {
	// Transport sends the requests that the rules allow, in place of vsh's own.
	Transport http.RoundTripper
}

func (b *builder) addNetwork() error {
	offline := len(b.Network.Allow) == 0
	if !offline && runtime.GOOS == "wasip1" {
		return errors.New(`"network.allow" cannot work in WebAssembly, which has no sockets`)
	}
	config, err := b.Network.config()
	if err != nil {
		return err
	}
	config.Transport = b.parts.Transport
	commands, err := curl.Commands(config)
	if err != nil {
		return fmt.Errorf(`"network.allow": %w`, err)
	}
	if offline { // they reach only the shell's own servers, so they give way to any others of their names
		maps.Copy(commands, b.config.Commands)
	}
	maps.Copy(b.config.Commands, commands)
	return nil
}

// gitTransport returns nil if there is no network.
func (b *builder) gitTransport() (func(*proc.Proc, *http.Request) (*http.Response, error), error) {
	if len(b.Network.Allow) == 0 {
		return nil, nil
	}
	config, err := b.Network.config()
	if err != nil {
		return nil, err
	}
	config.Transport = b.parts.Transport
	return curl.GitTransport(config)
}

func (n Network) config() (curl.Config, error) {
	config := curl.Config{Allow: n.Allow, Push: n.Push}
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
