package shell

import (
	"slices"

	"github.com/vsh/vsh/proc"
)

// A loan is the charge for values that a job started with, and that the shell has since changed or dropped.
type loan struct {
	job   *proc.Proc
	owner uint64 // the job shares the variables that have an earlier one
	bytes int
}

// loanOf returns the loan of the latest running job that shares v, or nil if there is none or v is small.
func (sh *shell) loanOf(v *variable) *loan {
	if len(sh.loans) == 0 || v.cost < 16<<10 || v.payer != sh.m {
		return nil
	}
	sh.collectLoans()
	if n := len(sh.loans); n > 0 && v.owner < sh.loans[n-1].owner {
		return &sh.loans[n-1]
	}
	return nil
}

// collectLoans gives back what was charged for the jobs that have ended.
func (sh *shell) collectLoans() {
	sh.loans = slices.DeleteFunc(sh.loans, func(l loan) bool {
		done := l.job.Done()
		if done {
			sh.m.Release(l.bytes)
		}
		return done
	})
}
