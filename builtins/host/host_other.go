//go:build !linux

package host

import (
	"errors"

	"github.com/vsh/vsh/proc"
)

var errNotLinux = errors.New("host programs need Linux, whose namespaces confine them")

type toolchains struct{}

func findBubblewrap() (string, error)          { return "", errNotLinux }
func newToolchains(bool) toolchains            { return toolchains{} }
func (*toolchains) add(string) (string, error) { return "", errNotLinux }
func (*Door) run(*proc.Proc, call) error       { return errNotLinux }
