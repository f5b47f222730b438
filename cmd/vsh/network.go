package main

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/pflag"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/curl"
	"github.com/vsh/vsh/proc"
)

type networkFlags struct{ curl.Config }

func (n *networkFlags) declare(f *pflag.FlagSet) {
	f.StringArrayVar(&n.Allow, "allow-net", nil, "let curl and wget reach `DEST`: a domain, *.domain or URL prefix, after any methods (repeatable)")
	f.Func("net-header", "add a header that scripts cannot see, given as `'DEST NAME=VARIABLE'`, from this program's environment (repeatable)", n.addHeader)
}

// addHeader takes the secret from the environment, as a command line can be read by other users.
func (n *networkFlags) addHeader(spec string) error {
	space := strings.LastIndexByte(spec, ' ')
	name, variable, ok := strings.Cut(spec[space+1:], "=")
	if space < 0 || !ok {
		return errors.New("want 'DEST NAME=VARIABLE'")
	} else if os.Getenv(variable) == "" {
		return fmt.Errorf("%s is not set", variable)
	}
	n.Credentials = append(n.Credentials, curl.Credential{Destination: spec[:space], Header: http.Header{name: {strings.TrimSpace(os.Getenv(variable))}}})
	return nil
}

func (n *networkFlags) apply(c *vsh.Config) error {
	if len(n.Allow) == 0 && len(n.Credentials) > 0 {
		return errors.New("--net-header needs --allow-net")
	} else if len(n.Allow) == 0 {
		return nil
	} else if runtime.GOARCH == "wasm" {
		return errors.New("--allow-net cannot work in WebAssembly, which has no sockets")
	}
	commands, err := curl.Commands(n.Config)
	if err != nil {
		return fmt.Errorf("--allow-net: %w", err)
	}
	if c.Commands == nil {
		c.Commands = map[string]proc.Command{}
	}
	maps.Copy(c.Commands, commands)
	return nil
}
