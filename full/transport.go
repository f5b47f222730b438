//go:build !js || git

package full

import (
	"net/http"

	"github.com/vsh/vsh/internal/app/spec"
)

// Transport sends the requests that the Spec's Network allows. Refusing private addresses is then its job.
func Transport(transport http.RoundTripper) Option {
	return func(parts *spec.Parts) { parts.Transport = transport }
}
