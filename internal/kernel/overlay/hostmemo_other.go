//go:build !linux

package overlay

// Only Linux can tell when a file's times are sure to show its next change.
const remembersHost = false

func (l *hostLayer) recallListing(string) (entries []Entry, holds bool) { return nil, false }

func (l *hostLayer) learnListing(_ string, dir *openDir) ([]Entry, error) { return dir.sortedList() }

func (l *hostLayer) listOpen(string, *openDir) []Entry { return nil }

func (s *Sieve) sketchOf(*hostLayer, *openDir, string) *fileSketch { return nil }

type folderTrust struct{}

// firstEntries has none, as opening a file takes a stat here anyway.
func (d *openDir) firstEntries() []Entry { return nil }

func opensOnlyRegular() bool { return false }
