package overlay

// StatFiles is Lstat for the regular files among some names in one folder, at little more than the
// host's own cost. The folder's path is absolute and has no symlinks. Visit must not use the
// filesystem or keep the Info. Names that it is not called for are left to Lstat.
func (v *View) StatFiles(folder string, names []string, visit func(i int, info *Info)) {
	v.inFolder(folder, func(dir *place, held *heldDir) {
		info := new(Info)
		for i, name := range names {
			if v.statIn(dir, held, name, info) {
				visit(i, info)
			}
		}
	})
}

// Survey is StatFiles for git, whose Info may lack a name and an inode. If lists is set and the host alone supplies the folder,
// it returns the entries in order. Hidden ones are among them, so they are never to be shown, nor changed.
func Survey(v *View, folder string, names []string, lists bool, visit func(i int, info *Info)) (entries []Entry) {
	v.inFolder(folder, func(dir *place, held *heldDir) {
		isHostsAlone := held != nil && dir.node == nil && !v.fs.holdsMount(dir.path)
		if isHostsAlone && lists {
			entries = dir.mount.layer.(*hostLayer).listOpen(dir.lower, held.host)
		}
		screen := v.fs.screenOf(dir)
		info := new(Info)
		var batch statBatch
		for i, name := range names {
			switch {
			case held == nil || !screen.passesFile(name):
				if v.statIn(dir, held, name, info) {
					visit(i, info)
				}
			case batch.add(i):
				batch.flush(held.host, names, info, visit)
			}
		}
		if batch.count > 0 {
			batch.flush(held.host, names, info, visit)
		}
	})
	return entries
}

// inFolder calls use with a folder that has no symlinks in its path, and with the host's that supplies it, or nil.
func (v *View) inFolder(folder string, use func(dir *place, held *heldDir)) {
	var room [8]place
	v.fs.mu.RLock()
	defer v.fs.mu.RUnlock()
	t, err := v.find(room[:], folder+"/", false)
	if err != nil {
		return
	}
	dir := *t.end()
	if !dir.kind.IsDir() || dir.path != folder {
		return
	}
	v.noteWay(t)
	held := dir.reachOnHost()
	if held != nil {
		defer held.release()
	}
	use(&dir, held)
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
