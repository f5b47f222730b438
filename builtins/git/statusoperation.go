package git

import (
	"fmt"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
	"github.com/vsh/vsh/internal/text/diff"
)

func (s *status) printOperation() {
	clean := s.conflicts == nil
	switch verb := s.pickInProgress(); {
	case s.Has("MERGE_HEAD") && clean:
		s.Stdout.Println("All conflicts fixed but you are still merging.")
		s.advise(`use "git commit" to conclude merge`)
	case s.Has("MERGE_HEAD"):
		s.Stdout.Println("You have unmerged paths.")
		s.advise(`fix conflicts and run "git commit"`, `use "git merge --abort" to abort the merge`)
	case s.Has(amDir + "applying"):
		s.Stdout.Println("You are in the middle of an am session.")
		s.advise(`fix conflicts and then run "git am --continue"`, `use "git am --skip" to skip this patch`, `use "git am --abort" to restore the original branch`)
	case s.Has(rebaseDir):
		s.printRebase()
	case verb != "":
		id := choose(s.Has(sequenceDir) && verb != "revert", repo.ID{}, s.Ref(pickHead(verb)))
		if id.IsZero() {
			s.Stdout.Println(strings.ToUpper(verb[:1]), verb[1:], " currently in progress.")
		} else {
			s.Stdout.Println("You are currently ", verb, "ing commit ", s.Short(id), ".")
		}
		s.advise(choose(!clean, "fix conflicts and ", choose(id.IsZero(), "", "all conflicts fixed: "))+`run "git `+verb+` --continue"`+choose(clean && id.IsZero(), " to continue", ""),
			`use "git `+verb+` --skip" to skip this patch`, `use "git `+verb+` --abort" to cancel the `+verb+` operation`)
	default:
		return
	}
	s.Stdout.Println()
}

func (s *status) printBisection() {
	if start := strings.TrimSpace(s.Read("BISECT_START")); start != "" {
		if id, detached := repo.ParseID(start); detached {
			start = s.Short(id)
		}
		s.Stdout.Println("You are currently bisecting, started from branch '", start, "'.")
		s.advise(`use "git bisect reset" to get back to the original branch`)
		s.Stdout.Println()
	}
}

func (s *status) printRebase() {
	list := func(steps []step) {
		for _, st := range steps {
			s.Stdout.Println("   ", st.format(s.Short))
		}
	}
	done, todo := s.parseSteps(s.Read(rebaseDir+"done")), s.parseSteps(s.Read(rebaseDir+"git-rebase-todo"))
	s.Stdout.Printf("Last command%s done (%s done):\n", choose(len(done) == 1, "", "s"), plural(len(done), "command"))
	if list(done[max(0, len(done)-2):]); len(done) > 2 {
		s.advise("see more in file .git/rebase-merge/done")
	}
	if len(todo) == 0 {
		s.Stdout.Println("No commands remaining.")
	} else {
		s.Stdout.Printf("Next command%s to do (%s):\n", choose(len(todo) == 1, "", "s"), plural(len(todo), "remaining command"))
		list(todo[:min(2, len(todo))])
		s.advise(`use "git rebase --edit-todo" to view and edit`)
	}
	what := fmt.Sprintf("rebasing branch '%s' on '%s'.", s.rebasedBranch(), s.Short(s.stateID(rebaseDir+"onto")))
	switch what = choose(s.rebasedBranch() == "", "rebasing.", what); {
	case s.conflicts != nil:
		s.Stdout.Println("You are currently ", what)
		s.advise(`fix conflicts and then run "git rebase --continue"`, `use "git rebase --skip" to skip this patch`, `use "git rebase --abort" to check out the original branch`)
	case !diff.IsBlank(s.Read("MERGE_MSG")):
		s.Stdout.Println("You are currently ", what)
		s.advise(`all conflicts fixed: run "git rebase --continue"`)
	default:
		s.Stdout.Println("You are currently editing a commit while ", what)
		s.advise(`use "git commit --amend" to amend the current commit`, `use "git rebase --continue" once you are satisfied with your changes`)
	}
}
