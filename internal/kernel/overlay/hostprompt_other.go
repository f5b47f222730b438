//go:build !linux || !(amd64 || arm64)

package overlay

import "io/fs"

func (l *hostLayer) openRemembered(*openDir, string) (*openDir, []Entry) { return nil, nil }

// lstatEach describes the chosen names. One that it cannot is no regular file.
func (d *openDir) lstatEach(names []string, chosen []int, results []attributes) {
	for i, place := range chosen {
		attrs, err := d.lstat(names[place])
		if err != nil {
			attrs.mode = fs.ModeIrregular
		}
		results[i] = attrs
	}
}
