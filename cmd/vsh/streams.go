//go:build !wasip1

package main

import "os"

func onStandardStreams() program { return program{os.Stdin, os.Stdout, os.Stderr} }
