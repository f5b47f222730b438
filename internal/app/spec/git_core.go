//go:build js && !git

package spec

// addGit does nothing in the npm package's core module, which must stay small.
func (b *builder) addGit() error { return nil }
