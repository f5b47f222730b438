package shell

const (
	maxRecentText = 2 << 10
	maxRecentCost = 256 << 10
)

// recentCode keeps the commands that eval, traps and source have compiled, as loops run the same
// text again and again. It lasts for one run, so an idle shell holds none of it.
type recentCode struct {
	commands map[recentKey]recentCommand
	cost     int
}

// A recentKey is all that decides how the next command compiles when there are no aliases.
type recentKey struct {
	rest    string
	line    int
	extglob bool
}

type recentCommand struct {
	body                block
	length, lines, cost int
}

// nextCommand compiles the next complete command, or recalls it.
func (sh *shell) nextCommand(l *lexer, isMain bool) (body block, found bool) {
	key := recentKey{l.src[l.pos:], l.line, l.extglob}
	keeps := !isMain && l.more == nil && len(l.aliases) == 0 && len(l.expanding) == 0 && len(l.src) <= maxRecentText
	if keeps {
		sh.m.Scan(len(key.rest))
		if known, ok := sh.recent.commands[key]; ok {
			l.charge(known.cost) // it may be forgotten while it runs
			l.pos, l.line = l.pos+known.length, l.line+known.lines
			return known.body, true
		}
	}
	if !l.command() {
		return body, false
	}
	if body = l.compile(); keeps && len(l.warnings) == 0 {
		sh.remember(key, recentCommand{body, len(key.rest) - len(l.src[l.pos:]), l.line - key.line, l.charged}, len(l.src))
	}
	return body, true
}

func (sh *shell) remember(key recentKey, command recentCommand, sourceSize int) {
	cost := entryCost + sourceSize + command.cost
	if sh.recent.cost+cost > maxRecentCost {
		sh.forgetRecent()
	}
	if cost > maxRecentCost || !sh.m.TryReserve(cost) {
		return
	}
	if sh.recent.commands == nil {
		sh.recent.commands = map[recentKey]recentCommand{}
	}
	sh.recent.commands[key] = command
	sh.recent.cost += cost
}

func (sh *shell) forgetRecent() {
	sh.m.Release(sh.recent.cost)
	sh.recent = recentCode{}
}
