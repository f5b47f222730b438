//go:build !linux

package overlay

// Only Linux can tell when a file's times are sure to show its next change.
const remembersHost = false

func (l *hostLayer) recallListing(string) (entries []Entry, holds bool) { return nil, false }

func (l *hostLayer) learnListing(_ string, dir *openDir) ([]Entry, error) { return dir.sortedList() }

func (s *Sieve) sketchOf(*hostLayer, *openDir, string) *fileSketch { return nil }

type folderTrust struct{}
