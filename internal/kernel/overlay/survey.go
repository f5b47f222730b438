package overlay

// StatFiles is Lstat for the regular files among some names in one folder, at little more than the
// host's own cost. The folder's path is absolute and has no symlinks. Visit must not use the
// filesystem or keep the Info. Names that it is not called for are left to Lstat.
func (v *View) StatFiles(folder string, names []string, visit func(i int, info *Info)) {
	v.fs.mu.RLock()
	defer v.fs.mu.RUnlock()
	dir, ok := v.plainFolder(folder)
	if !ok {
		return
	}
	held := dir.reachOnHost()
	if held != nil {
		defer held.release()
	}
	info := new(Info)
	for i, name := range names {
		if v.statIn(&dir, held, name, info) {
			visit(i, info)
		}
	}
}

// plainFolder returns the place of a folder that has no symlinks in its path.
func (v *View) plainFolder(folder string) (_ place, ok bool) {
	var room [8]place
	t, err := v.find(room[:], folder+"/", false)
	if err != nil || !t.end().kind.IsDir() || t.end().path != folder {
		return place{}, false
	}
	v.noteWay(t)
	return *t.end(), true
}

// statIn reports whether a name is that of a regular file which the rules allow, and describes it in info.
func (v *View) statIn(dir *place, held *heldDir, name string, info *Info) bool {
	p, ok := v.fileIn(dir, name)
	if !ok {
		return false
	}
	var attrs attributes
	var err error
	if held != nil && p.node == nil {
		attrs, err = held.host.lstat(name)
	} else {
		attrs, err = v.fs.lowerAttributes(&p)
	}
	*info = v.fs.describe(&p, attrs)
	info.name = name
	return err == nil && info.IsRegular()
}

// reachOnHost returns the host's folder that supplies p, for the caller to release, or nil.
func (p *place) reachOnHost() *heldDir {
	host, ok := p.mount.layer.(*hostLayer)
	if !ok || p.lower == "" || p.mount.windowsNames { // there each name needs a check
		return nil
	}
	held, _ := host.reach(p.lower)
	return held
}

// fileIn returns the place of a name that the rules allow, taking it for a regular file where only
// the host could tell. The caller confirms that.
func (v *View) fileIn(dir *place, name string) (place, bool) {
	if !isPlainName(name) {
		return place{}, false
	}
	path := join(dir.path, name)
	if checkDescent(dir, name, path) != nil {
		return place{}, false
	}
	p, err := v.step(dir, path, 0)
	return p, err == nil && p.exists && p.kind.IsRegular() && (p.mount.ignore == nil || !p.isAlias())
}
