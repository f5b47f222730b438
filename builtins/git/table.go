package git

import "sync"

var (
	table     map[string]subcommand
	makeTable sync.Once
)

func subcommands() map[string]subcommand {
	makeTable.Do(func() {
		table = map[string]subcommand{
			"add":          {(*git).add, addUsage, workTree},
			"am":           {(*git).am, amUsage, workTree},
			"apply":        {(*git).apply, applyUsage, nothing},
			"blame":        {(*git).blame, blameUsage, repository},
			"branch":       {(*git).branch, branchUsage, repository},
			"cat-file":     {(*git).catFile, catFileUsage, repository},
			"check-ignore": {(*git).checkIgnore, checkIgnoreUsage, workTree},
			"checkout":     {(*git).checkout, checkoutUsage, workTree},
			"cherry-pick":  {(*git).cherryPick, cherryPickUsage, workTree},
			"clean":        {(*git).clean, cleanUsage, workTree},
			"clone":        {(*git).clone, cloneUsage, nothing},
			"commit":       {(*git).commit, commitUsage, workTree},
			"commit-tree":  {(*git).commitTree, commitTreeUsage, repository},
			"config":       {(*git).config, configUsage, nothing},
			"describe":     {(*git).describe, describeUsage, repository},
			"diff":         {(*git).diff, diffUsage, nothing},
			"diff-files":   {(*git).diffIndex, diffFilesUsage, workTree},
			"diff-index":   {(*git).diffIndex, diffIndexUsage, repository},
			"diff-tree":    {(*git).diffTree, diffTreeUsage, repository},
			"for-each-ref": {(*git).forEachRef, forEachRefUsage, repository},
			"format-patch": {(*git).formatPatch, formatPatchUsage, repository},
			"grep":         {(*git).grep, grepUsage, repository},
			"hash-object":  {(*git).hashObject, hashObjectUsage, nothing},
			"help":         {(*git).help, "", nothing},
			"init":         {(*git).init, initUsage, nothing},
			"log":          {(*git).log, logUsage, repository},
			"ls-files":     {(*git).lsFiles, lsFilesUsage, repository},
			"ls-tree":      {(*git).lsTree, lsTreeUsage, repository},
			"merge":        {(*git).merge, mergeUsage, workTree},
			"merge-base":   {(*git).mergeBase, mergeBaseUsage, repository},
			"merge-file":   {(*git).mergeFile, mergeFileUsage, nothing},
			"mv":           {(*git).mv, mvUsage, workTree},
			"rebase":       {(*git).rebase, rebaseUsage, workTree},
			"reflog":       {(*git).reflog, reflogUsage, repository},
			"remote":       {(*git).remote, remoteUsage, repository},
			"reset":        {(*git).reset, resetUsage, repository},
			"restore":      {(*git).restore, restoreUsage, workTree},
			"rev-list":     {(*git).revList, revListUsage, repository},
			"rev-parse":    {(*git).revParse, "", repository},
			"revert":       {(*git).revert, revertUsage, workTree},
			"rm":           {(*git).rm, rmUsage, workTree},
			"shortlog":     {(*git).shortlog, shortlogUsage, repository},
			"show":         {(*git).show, showUsage, repository},
			"show-ref":     {(*git).showRef, showRefUsage, repository},
			"stash":        {(*git).stash, "", workTree},
			"status":       {(*git).status, statusUsage, workTree},
			"switch":       {(*git).switchBranch, switchUsage, workTree},
			"symbolic-ref": {(*git).symbolicRef, symbolicRefUsage, repository},
			"tag":          {(*git).tag, tagUsage, repository},
			"update-index": {(*git).updateIndex, updateIndexUsage, workTree},
			"update-ref":   {(*git).updateRef, updateRefUsage, repository},
			"version":      {(*git).version, "", nothing},
			"write-tree":   {(*git).writeTree, writeTreeUsage, repository},
		}
	})
	return table
}
