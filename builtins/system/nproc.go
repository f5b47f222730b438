package system

import (
	"math"
	"strconv"
	"strings"

	"github.com/vsh/vsh/proc"
)

const nprocUsage = `nproc [OPTION]...
Print how many processors a command can use.

      --all       pay no heed to $OMP_NUM_THREADS and $OMP_THREAD_LIMIT
      --ignore=N  leave out N, but never all
`

func nproc(p *proc.Proc) error {
	o, count := p.Options(nprocUsage), p.Workers()
	setting := func(name string, fallback int) int {
		first, _, _ := strings.Cut(p.Getenv(name), ",")
		if n, err := strconv.Atoi(strings.TrimSpace(first)); err == nil && n > 0 && !o.Has("all") {
			return n
		}
		return fallback
	}
	o.Need(0, 0)
	count = min(setting("OMP_NUM_THREADS", count), setting("OMP_THREAD_LIMIT", math.MaxInt))
	p.Stdout.Println(strconv.Itoa(max(1, count-o.Int("ignore", 0, 0, "number"))))
	return nil
}
