package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vsh/vsh/policy"
)

func TestRulesInTheSpellingsOfOtherTools(t *testing.T) {
	for _, entry := range []string{
		"git push *", "git push:*", "git push*", "Bash(git push:*)", "Bash(git push *)", "run_shell_command(git push)", "ShellTool(git push)",
		"'git push'", "\ufeffgit  push\r", `git "push"`, "gi* push",
	} {
		blocks, allows := compile(t, policy.Rules{Block: []string{entry}}), compile(t, policy.Rules{Allow: []string{entry}})
		for line, matches := range map[string]bool{"git push": true, "git push origin main": true, "git pull": false, "echo push": false} {
			assert.Equal(t, matches, blocks.Check(command(line)) != nil, "%q blocks %s", entry, line)
			assert.Equal(t, matches, allows.Check(command(line)) == nil, "%q allows %s", entry, line)
		}
	}
	blocks := compile(t, policy.Rules{Block: []string{"npm run deploy:*", "git * main", "cat *.key"}})
	for line, matches := range map[string]bool{
		"npm run deploy:prod": true, "npm run deployment": false, "git push origin main": true, "git push origin x": false, "cat a.key": true,
	} {
		assert.Equal(t, matches, blocks.Check(command(line)) != nil, line)
	}
}

func TestARuleThatCanMatchNothingIsRefused(t *testing.T) {
	for entry, advice := range map[string]string{
		"Bash": "whole shell", "Bash(*)": "whole shell", "Bash(git push": "should read", "Bash()": "empty", "Read(.env)": "ignore pattern",
		"curl | sh": "one command", "rm, mv": "list", "*": "name of a command", "^rm": "regular expression", "--force": "name of a command",
		`git "push`: "not closed",
	} {
		_, err := policy.New(policy.Rules{Block: []string{entry}})
		assert.ErrorContains(t, err, advice, entry)
	}
}
