//go:build !unix && !js

package wasm

func mapAddresses(int) []byte { return nil }
func commit([]byte) bool      { return false }
func unmap([]byte)            {}
