package server

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"golang.org/x/time/rate"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/jsonc"
	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/app/spec"
	"github.com/vsh/vsh/internal/kernel/sched"
)

// The scopes that routes ask for.
const (
	ScopeShell   = "mcp:shell"
	ScopeMetrics = "metrics"
)

// A Credential is the required part of an entry in the tenants file.
type Credential struct {
	Name        string   `json:"name"`
	TokenSha256 string   `json:"tokenSha256"`
	Scopes      []string `json:"scopes"`
}

// NewToken returns a fresh bearer token, and the entry that accepts it.
func NewToken(name string, scopes ...string) (string, Credential) {
	token := "vsh_" + rand.Text()
	digest := sha256.Sum256([]byte(token))
	return token, Credential{name, hex.EncodeToString(digest[:]), scopes}
}

// terms are the optional part of an entry.
type terms struct {
	spec.Spec
	Quotas quotas `json:"quotas"`
}

type quotas struct {
	Shells           spec.Amount `json:"shells"`
	StoredBytes      spec.Amount `json:"storedBytes"`
	ConcurrentRuns   spec.Amount `json:"concurrentRuns"`
	Queue            spec.Amount `json:"queue"`
	Rate             float64     `json:"rate"`
	Memory           spec.Amount `json:"memory"`
	TemporaryBytes   spec.Amount `json:"temporaryBytes"`
	WriteRate        spec.Amount `json:"writeRate"`
	Cores            float64     `json:"cores"`
	BackgroundShells spec.Amount `json:"backgroundShells"`
}

// A tenant lasts for as long as its terms are unchanged.
type tenant struct {
	name    string
	terms   terms
	retired atomic.Bool

	config vsh.Config
	limits spec.Limits
	quota  store.Quota
	memory *account
	disk   *account // for the content of files that is not in memory
	lanes  lanes
	gate   *gate
	rate   *rate.Limiter // nil for none

	bulkTurns   chan struct{} // one for each of its cores; nil if it may use all
	throttle    throttle
	connections atomic.Int64

	background    atomic.Int64 // shells that have jobs
	maxBackground int64

	keptShells sync.Map // by id, the version at which a shell was found to be no abandoned session
}

type grant struct {
	*tenant
	scopes []string
}

// grants are found by the token's digest, so the time that a look-up takes tells nothing of a token.
type grants map[[sha256.Size]byte]grant

// SetTenants puts the content of a tenants file in force, or changes nothing if it is faulty.
// Its paths are relative to dir.
func (s *Server) SetTenants(data []byte, dir string) error {
	var entries []struct {
		Credential
		terms
	}
	if err := jsonc.DecodeStrict(data, &entries); err != nil {
		return err
	}
	s.reloading.Lock()
	defer s.reloading.Unlock()
	old, current, next := map[string]*tenant{}, map[string]*tenant{}, grants{}
	for _, g := range *s.grants.Load() {
		old[g.name] = g.tenant
	}
	for i, entry := range entries {
		entry.Spec = entry.RelativeTo(dir)
		if entry.Quotas.Cores == 0 && len(entries) > 1 {
			entry.Quotas.Cores = float64(sched.Cores()) / 2
		}
		entry.Quotas.Memory = cmp.Or(entry.Quotas.Memory, s.defaultMemory(len(entries)))
		t := old[entry.Name]
		digest, err := entry.digest()
		switch {
		case err != nil:
		case current[entry.Name] != nil:
			err = errors.New("another has the same name")
		case next[digest].tenant != nil:
			err = errors.New("another has the same token")
		case t == nil || !reflect.DeepEqual(t.terms, entry.terms):
			t, err = s.newTenant(entry.Name, entry.terms)
		}
		if err != nil {
			return fmt.Errorf("line %d: tenant %d (%q): %s", lineOfFault(data, i, err), i+1, entry.Name, strings.TrimPrefix(err.Error(), "vsh: "))
		}
		current[t.name], next[digest] = t, grant{t, entry.Scopes}
	}
	s.memory.isShared.Store(len(entries) > 1)
	s.grants.Store(&next)
	for name, t := range old {
		t.retired.Store(current[name] != t)
	}
	return nil
}

// defaultMemory lets none of several tenants take more than half of the server's.
func (s *Server) defaultMemory(tenants int) spec.Amount {
	return spec.Amount(min(2<<30, s.memory.limit/int64(min(tenants, 2))))
}

func (c Credential) digest() (digest [sha256.Size]byte, err error) {
	decoded, err := hex.DecodeString(c.TokenSha256)
	switch {
	case c.Name == "" || len(c.Name) > 128 || strings.ContainsFunc(c.Name, unicode.IsControl):
		return digest, errors.New(`"name" must be 1 to 128 bytes of printable text`)
	case err != nil || len(decoded) != sha256.Size:
		return digest, errors.New(`"tokenSha256" must be 64 hexadecimal digits`)
	case [sha256.Size]byte(decoded) == sha256.Sum256(nil):
		return digest, errors.New(`"tokenSha256" is the digest of an empty token`)
	case c.Scopes == nil:
		return digest, errors.New(`"scopes" is missing`)
	}
	return [sha256.Size]byte(decoded), CheckScopes(c.Scopes)
}

// CheckScopes refuses a scope that no route asks for, as a token with it would not do what was meant.
func CheckScopes(scopes []string) error {
	for _, scope := range scopes {
		if scope != ScopeShell && scope != ScopeMetrics {
			return fmt.Errorf(`"scopes": %q is neither %q nor %q`, scope, ScopeShell, ScopeMetrics)
		}
	}
	return nil
}

// lineOfFault returns the line of the setting that an entry's fault starts with, or else that of the entry.
func lineOfFault(data []byte, entry int, err error) int {
	words := strings.FieldsFunc(strings.TrimPrefix(err.Error(), "vsh: "), func(r rune) bool { return strings.ContainsRune(`". :`, r) })
	return jsonc.Line(data, append([]string{strconv.Itoa(entry)}, words[:min(2, len(words))]...)...)
}

func (s *Server) newTenant(name string, terms terms) (t *tenant, err error) {
	q := terms.Quotas
	if q.Rate < 0 || q.Cores < 0 {
		return nil, errors.New(`"quotas": a quota is negative`)
	}
	t = &tenant{
		name: name, terms: terms, limits: terms.Limits.Or(spec.DefaultLimits()),
		quota: store.Quota{Shells: int64(cmp.Or(q.Shells, 100_000)), Bytes: int64(cmp.Or(q.StoredBytes, 16<<30))},
		lanes: newLanes(), maxBackground: int64(cmp.Or(q.BackgroundShells, 32)),
		gate: newGate(int(cmp.Or(q.ConcurrentRuns, 32)), int(cmp.Or(q.Queue, 256)), errTenantBusy),
	}
	parts := spec.Parts{Base: s.config.Base}
	parts.Base.Policy = s.policy
	parts.Warn = func(err error) { s.config.Log.Warn("a tool pack is left out", "error", err) }
	t.config, err = spec.Build(terms.Spec, parts)
	if err != nil {
		return nil, err
	}
	t.config.ReviewOnly = true
	t.config.History = cmp.Or(t.config.History, defaultHistory)
	if q.Rate > 0 {
		t.rate = rate.NewLimiter(rate.Limit(q.Rate), int(min(max(1, q.Rate), 1<<30)))
	}
	trial, err := settings{}.open(t)
	if err != nil {
		return nil, err
	}
	s.openAccounts(t)
	return t, trial.Close()
}

// defaultHistory is enough to undo many edits, and small beside the default limits of a shell.
const defaultHistory = 32 << 20

// openAccounts gives a tenant its memory, temporary disk, rate of writing and cores.
func (s *Server) openAccounts(t *tenant) {
	q := t.terms.Quotas
	t.memory = &account{limit: int64(q.Memory), common: &s.memory, evictAny: s.cache.evictAny}
	t.memory.evictOwn = func() bool { return s.cache.evictOwn(t) }
	t.disk = &account{limit: cmp.Or(int64(q.TemporaryBytes), 8*int64(min(max(t.limits.Disk, 1<<30), 1<<50)))}
	t.disk.evictOwn = func() bool { return s.cache.evictSpilled(t) }
	t.config.Budget = vsh.NewBudgetFrom(t.memory.limit, t.memory).WithDisk(vsh.NewBudgetFrom(t.disk.limit, t.disk))
	t.throttle = throttle{t.name, &s.visits, rate.NewLimiter(rate.Limit(cmp.Or(q.WriteRate, defaultWriteRate)), writeBurst)}
	if q.Cores > 0 {
		t.config.Budget = t.config.Budget.WithCores(q.Cores)
		t.bulkTurns = make(chan struct{}, int(math.Ceil(min(q.Cores, 1024))))
	}
}
