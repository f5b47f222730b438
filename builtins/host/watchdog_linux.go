package host

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vsh/vsh/internal/kernel/budget"
)

const (
	watchInterval     = 50 * time.Millisecond
	threadsPerProcess = 16
)

// limit sets what the kernel can enforce between two looks of the watchdog.
func (j *jail) limit(first int) error {
	for resource, most := range map[int]uint64{unix.RLIMIT_CORE: 0, unix.RLIMIT_FSIZE: uint64(j.config.Disk) + 1, unix.RLIMIT_NPROC: uint64(j.config.Processes) * threadsPerProcess} {
		var old unix.Rlimit
		if err := unix.Prlimit(first, resource, nil, &old); err != nil {
			return err
		}
		most = min(most, old.Max)
		if err := unix.Prlimit(first, resource, &unix.Rlimit{Cur: most, Max: most}, nil); err != nil {
			return err
		}
	}
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", first), []byte("1000"), 0) // only a preference
	return nil
}

// watch returns when the program has ended, is to be killed, or has passed a limit.
func (j *jail) watch(first int, ended <-chan struct{}) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	disk := newPace(4 * watchInterval)
	for j.breach == nil {
		select {
		case <-ended:
			return
		case <-j.killed:
			return
		case sig := <-j.signals:
			members, _ := descendants(first)
			if len(members) == 0 { // it has not started yet
				j.ran, j.status = true, 128+sig
				return
			}
			for _, pid := range members {
				_ = syscall.Kill(pid, syscall.Signal(sig))
			}
		case <-ticker.C:
			if members, memory := descendants(first); len(members) > j.config.Processes {
				j.breach = fmt.Errorf("killed: the limit of %d processes for a host program was reached", j.config.Processes)
			} else if memory > j.config.Memory {
				j.breach = fmt.Errorf("killed: the memory limit of %s for a host program was reached", budget.FormatBytes(j.config.Memory))
			} else {
				disk.whenDue(j.checkDisk)
			}
		}
	}
}

func (j *jail) checkDisk() {
	if j.filledDisk = j.mirror.exceeds(j.config.Disk); j.filledDisk {
		j.breach = fmt.Errorf("killed: the disk limit of %s for host programs was reached, and its last writes were dropped", budget.FormatBytes(j.config.Disk))
	}
}

// descendants returns the processes below first, which adopts the jail's orphans, and their resident bytes.
func descendants(first int) (members []int, memory int64) {
	const parentField, pagesField = 1, 21 // of /proc/PID/stat, counted from after the name
	children, pages := map[int][]int{}, map[int]int64{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > pagesField {
			parent, _ := strconv.Atoi(fields[parentField])
			children[parent] = append(children[parent], pid)
			pages[pid], _ = strconv.ParseInt(fields[pagesField], 10, 64)
		}
	}
	members = children[first]
	delete(children, first)
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i]]...)
		memory += pages[members[i]] * int64(os.Getpagesize())
	}
	return members, memory
}
