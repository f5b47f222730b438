package overlay

// A MountPoint is the top of the workspace, of a mount, of /tmp or of the home folder.
type MountPoint struct {
	Path     string
	ReadOnly bool
	HostDir  string // the folder given to Dir, if that is its source; never show it to a script
}

// MountPoints lists the folders that hold all but the system's files, the workspace first.
func (v *View) MountPoints() (points []MountPoint) {
	for _, m := range v.fs.mounts[1:] {
		if m.holdsHistoryOf != nil && !v.isGits {
			continue
		}
		point := MountPoint{Path: m.path, ReadOnly: m.readOnly}
		if dir, ok := m.source.(*hostDir); ok {
			point.HostDir = dir.path
		}
		points = append(points, point)
	}
	return points
}

// InOverlay reports whether the content of the file at name counts toward Usage.
func (v *View) InOverlay(name string) (held bool) {
	_ = v.look("stat", name, false, func(p place) error {
		held = p.node != nil && p.node.lower == ""
		return nil
	})
	return held
}
