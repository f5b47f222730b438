package overlay

import "os"

// Flag returns the flags that the file is open with.
func (file *File) Flag() int {
	file.mu.Lock()
	defer file.mu.Unlock()
	return file.flag
}

// SetAppend says whether each write goes to the end.
func (file *File) SetAppend(appends bool) {
	file.mu.Lock()
	defer file.mu.Unlock()
	file.flag &^= os.O_APPEND
	if appends {
		file.flag |= os.O_APPEND
	}
}
