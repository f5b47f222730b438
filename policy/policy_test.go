package policy_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/spf13/afero"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

func compile(t testing.TB, rules policy.Rules) *policy.Policy {
	p, err := policy.New(rules)
	require.NoError(t, err)
	return p
}

func shell(t testing.TB, rules policy.Rules, config vsh.Config) *vsh.Shell {
	config.Policy, config.Workspace = compile(t, rules), afero.NewMemMapFs()
	require.NoError(t, afero.WriteFile(config.Workspace, "/kept", []byte("old\n"), 0o644))
	sh, err := vsh.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = sh.Close() })
	return sh
}

func run(t testing.TB, sh *vsh.Shell, script string, options ...vsh.RunOption) *vsh.Result {
	r, err := sh.Run(t.Context(), script, options...)
	require.NoError(t, err)
	return r
}

func command(line string) policy.Command {
	words := strings.Fields(line)
	return policy.Command{Name: words[0], Args: words[1:]}
}

func TestABlockHoldsHoweverTheCommandIsReached(t *testing.T) {
	for _, script := range []string{
		`$(echo rm) kept`, `c=r; ${c}m kept`, `d=/bin; $d/rm kept`, `cp /bin/rm x; ./x kept`, `ln -s /usr/bin/rm x; ./x kept`,
		`env -i rm kept`, `echo kept | xargs -n1 rm`, `find . -name kept -exec rm {} +`, `c=rm; bash -c "$c kept"`, `timeout 5 rm kept`,
		`awk 'BEGIN { system("rm kept") }'`, `echo 'rm kept' > s; chmod +x s; ./s`, `echo 'rm kept' > s; . ./s`, `trap 'rm kept' EXIT`,
		`c=rm; $c kept 2>/dev/null || echo caught`, `c=rm; $c kept & wait`, `c=rm; (exec -a ls $c kept)`, `hash -p /bin/rm ls; ls kept`,
		"shopt -s expand_aliases; alias x=rm\nx kept", `printf '#!/bin/rm\n' > s; chmod +x s; ./s kept`,
	} {
		sh := shell(t, policy.Rules{Block: []string{"rm"}}, vsh.Config{})
		r := run(t, sh, "v=1; echo new > made; cd /workspace; "+script)
		assert.Equal(t, 126, r.ExitCode, script)
		assert.Regexp(t, "policy refused `rm .*kept`: it matches the block rule `rm`; the run was undone", r.Stderr, script)
		assert.NotContains(t, r.Stdout, "caught")
		assert.Empty(t, sh.Changes(), script)
		assert.Equal(t, "old\n", run(t, sh, `cat kept; printf %s "$v"`).Stdout, script)
	}
}

func TestNothingRunsIfARefusedCommandCanBeRead(t *testing.T) {
	sh := shell(t, policy.Rules{Block: []string{"rm"}}, vsh.Config{})
	for _, script := range []string{
		`false && rm x`, "\n\nrm $x", `/bin/rm x`, `'r'"m" x`, `\rm x`, `X=1 rm x`, `f() { rm x; }`, `x=$(rm x)`, "x=\"`rm x`\"", `cat <(rm x)`,
		`: ${a:-"$(rm x)"}`, `: $(( $(rm x) ))`, `[[ $(rm x) ]]`, "cat <<E\n'$(rm x)'\nE", `: > $(rm x)`, `bash -ec 'rm x'`, `eval 'rm x'`,
		`env A=1 /usr/bin/rm x`, `command rm x`, `xargs rm`, `case a in b) rm x;; esac`,
	} {
		r := run(t, sh, "echo ran; "+script)
		assert.Equal(t, 126, r.ExitCode, script)
		assert.Empty(t, r.Stdout, script)
		assert.Contains(t, r.Stderr, "nothing was run", script)
	}
	assert.Empty(t, run(t, sh, "", vsh.FromStdin(), vsh.Stdin(strings.NewReader("echo ran\nrm x\n"))).Stdout)
}

func TestTextThatOnlyLooksLikeACommandRuns(t *testing.T) {
	sh := shell(t, policy.Rules{Block: []string{"rm"}}, vsh.Config{})
	for _, script := range []string{`echo rm '$(rm x)' "<(rm x)" \$\(rm\) # rm`, "cat <<'E'\n$(rm x)\nrm x\nE", `rm=1; command -v rm`,
		`for rm in rm; do case rm in rm) mkdir d; rmdir d;; esac; done`, `rm() { echo mine; }; rm x`} {
		r := run(t, sh, script)
		assert.Equal(t, 0, r.ExitCode, "%s: %s", script, r.Stderr)
	}
	assert.Equal(t, 2, run(t, sh, `echo "$(`).ExitCode)
	assert.Equal(t, 137, run(t, sh, strings.Repeat("$(", 100_000)).ExitCode)
}

func TestAnAllowList(t *testing.T) {
	sh := shell(t, policy.Rules{Allow: []string{"cat", "echo", "chmod +x", "./ok"}, Block: []string{"cat /etc/passwd"}}, vsh.Config{})
	for script, status := range map[string]int{
		`cd /tmp && test -d . && cd - && cat kept`: 0, `f() { cat "$@"; }; f kept`: 0, `echo 'g() { :; }' > l; . ./l; g`: 0, `x=+x; chmod $x kept`: 0,
		`echo 'echo a' > ok; chmod +x ok; ./ok`: 0, `echo ls > ok; chmod +x ok; ./ok`: 126, `echo : > no; chmod +x no; ./no`: 126,
		`ls`: 126, `chmod -x kept`: 126, `x=-x; chmod $x kept`: 126, `cat /etc/passwd`: 126, `cat kept | wc`: 126, `catx`: 126,
	} {
		assert.Equal(t, status, run(t, sh, script).ExitCode, script)
	}
	assert.NotNil(t, compile(t, policy.Rules{Allow: []string{}}).Check(command("cd /")))
	assert.NotNil(t, compile(t, policy.Rules{Allow: []string{"ls"}}).Check(command("./ls")))
}

func TestABlockEntryMatchesOtherSpellings(t *testing.T) {
	p := compile(t, policy.Rules{Block: []string{"rm -rf", "git push --force", "git reset", "find -delete"}})
	for line, refused := range map[string]bool{
		"rm -fr x": true, "rm -r -f x": true, "rm x -vRf": true, "rm --rec --force x": true, "rm -r x": false, "rm -f rf": false,
		"git -C d push origin -f": true, "git push": false, "git --git-dir=d reset": true, "git commit -m reset": false, "gitk reset": false,
		"find . -delete": true, "find . -depth -ls": false,
	} {
		assert.Equal(t, refused, p.Check(command(line)) != nil, line)
	}
}

func TestPatterns(t *testing.T) {
	sh := shell(t, policy.Rules{AllowPatterns: []string{`^(echo|cat)\s`}, BlockPatterns: []string{`(?i)secret`, `^cat$`}, BlockText: []string{`>\s*/etc/`}}, vsh.Config{})
	for script, status := range map[string]int{`x=kept; cat $x`: 0, `x=SEC; echo ${x}ret`: 126, "echo \u017fecret": 126, `ls`: 126, `echo > /etc/x`: 126} {
		assert.Equal(t, status, run(t, sh, script).ExitCode, script)
	}
	assert.Empty(t, run(t, sh, `echo ran; ls $x`).Stdout)
}

func TestAFurtherLayerCannotLoosen(t *testing.T) {
	p, err := compile(t, policy.Rules{Allow: []string{"ls", "cat"}}).With(policy.Rules{Allow: []string{"ls", "rm"}})
	require.NoError(t, err)
	assert.Nil(t, p.Check(command("ls")))
	assert.NotNil(t, p.Check(command("rm")))
	assert.NotNil(t, p.Check(command("cat")))
}

func TestFaultyRulesDoNotCompile(t *testing.T) {
	for _, rules := range []policy.Rules{{Block: []string{" "}}, {AllowPatterns: []string{"("}}, {Secrets: []string{"["}}, {Role: "king"},
		{DropEnv: []string{"["}}, {Tiers: []policy.Class{{Tier: "high", Commands: "x"}}}, {Role: "lead", Tiers: []policy.Class{}}} {
		_, err := policy.New(rules)
		assert.Error(t, err, "%+v", rules)
	}
}

func TestTiers(t *testing.T) {
	reader, builder := compile(t, policy.Rules{Role: "explorer"}), compile(t, policy.Rules{Role: "builder"})
	for tier, lines := range map[policy.Tier]string{
		policy.ReadOnly: "ls -l,:,grep -r x,git status,git -C d --no-pager log -3,git diff a,git branch,git branch -a -vv,cd /",
		policy.Standard: "npm test,npm run publish,docker build .,docker rm x,kubectl get pods,kubectl rollout status x,helm list,aws s3 ls,terraform plan," +
			"aws ec2 describe-instances,gcloud config set a b,az config set a,gradle publishToMavenLocal,cdk init --generate-only,apt install x,kill -1 50,./ls",
		policy.Forbidden: "git push --force,git reset --hard,git add .,git,git branch -D x,git -c a=b log,git -C status commit,git diff --output=x," +
			"docker push x,docker system prune,docker compose down -v,docker run --privileged x,docker run -v /:/h x,kubectl -n x delete pod y," +
			"kubectl get pods -A,helm repo add x,terraform apply,terraform state rm x,pulumi up,sst deploy,cdk deploy,aws s3 rm x," +
			"aws --region r ec2 terminate-instances,gcloud compute instances delete x,gcloud auth login,az vm stop,psql,redis-cli flushall," +
			"shutdown now,iptables -F,systemctl stop sshd,service docker stop,apt-get -y purge x,mkfs.ext4 d,dd if=a,rm -rf /,rm /etc/x -f,kill -9 1," +
			"kill -9 -1,pkill -9 node,umount /usr,npm publish,npm owner add x,cargo publish,gem push x,twine upload x,mvn clean deploy," +
			"./gradlew publish,gradle publishToMavenLocal publish,dotnet nuget push x,mix hex.publish,swift package-registry publish",
	} {
		for line := range strings.SplitSeq(lines, ",") {
			assert.Equal(t, tier == policy.ReadOnly, reader.Check(command(line)) == nil, line)
			assert.Equal(t, tier != policy.Forbidden, builder.Check(command(line)) == nil, line)
		}
	}
}

func TestARefusalInAJobBetweenRunsEndsOnlyThatJob(t *testing.T) {
	sh := shell(t, policy.Rules{Block: []string{"rm"}}, vsh.Config{})
	run(t, sh, `echo a > made; sleep 60 & { until [[ -e go ]]; do sleep 0.01; done; c=rm; $c kept; } &`)
	require.NoError(t, afero.WriteFile(sh.FS(), "go", nil, 0o644))
	require.Eventually(t, func() bool { return len(sh.Processes()) == 1 }, 20*time.Second, time.Millisecond)
	r := run(t, sh, `cat kept made`)
	assert.Equal(t, "old\na\n", r.Stdout)
	assert.Contains(t, r.Stderr, "a background job was killed: policy refused `rm kept`")
	assert.Contains(t, run(t, sh, `$(echo rm)`).Stderr, "all background jobs were ended")
}

func TestDryRun(t *testing.T) {
	sh := shell(t, policy.Rules{DryRun: true, Block: []string{"rm"}}, vsh.Config{})
	r := run(t, sh, "echo a | tee f")
	assert.Equal(t, vsh.Result{DryRun: true, Stderr: "vsh: dry run; this would be run:\necho a | tee f\n"}, *r)
	assert.Equal(t, 126, run(t, sh, "rm kept").ExitCode)
}

func TestApprovalBeforeAndAfter(t *testing.T) {
	sh := shell(t, policy.Rules{
		Approve: func(_ context.Context, script string) error {
			return map[bool]error{true: errors.New("no listing")}[script == "ls"]
		},
		Review: func(_ context.Context, _ string, changes []vfs.Change) error {
			return map[bool]error{true: errors.New("no deleting")}[changes[0].Kind == vfs.Deleted]
		},
	}, vsh.Config{WriteThrough: true})
	assert.Equal(t, "vsh: policy refused `ls`: it was not approved: no listing; nothing was run\n", run(t, sh, "ls").Stderr)
	assert.Equal(t, 126, run(t, sh, "rm kept").ExitCode)
	assert.Equal(t, "old\nnew\n", run(t, sh, "echo new >> kept; cat kept").Stdout)
}

func TestPassedInVariablesAreFiltered(t *testing.T) {
	sh := shell(t, policy.Rules{DropEnv: []string{"*token*"}, KeepEnv: []string{"TOKENIZER"}}, vsh.Config{Env: []string{"GH_TOKEN=a", "TOKENIZER=b"}})
	assert.Equal(t, "bd\n", run(t, sh, "echo $GH_TOKEN$TOKENIZER$token$X", vsh.Env("token=c", "X=d")).Stdout)
}
