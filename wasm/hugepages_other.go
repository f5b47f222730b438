//go:build !linux && !js

package wasm

func preferHugePages([]byte) bool { return false }
