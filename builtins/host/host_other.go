//go:build !linux

package host

import (
	"errors"

	"github.com/vsh/vsh/proc"
)

var errNotLinux = errors.New("host programs need Linux, whose namespaces confine them")

func findBubblewrap() (string, error)      { return "", errNotLinux }
func (*door) run(*proc.Proc, string) error { return errNotLinux }
