package server

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/policy"
)

type shellInfo struct {
	ID          string       `json:"id"`
	Created     time.Time    `json:"created"`
	Updated     time.Time    `json:"updated"`
	StoredBytes int64        `json:"storedBytes"`
	Labels      store.Labels `json:"labels,omitempty"`
}

func infoOf(s store.Shell) shellInfo {
	return shellInfo{s.ID, s.Created.UTC(), s.Updated.UTC(), s.Bytes, s.Labels}
}

func (c *call) create() error {
	var request struct {
		settings
		Labels store.Labels `json:"labels"`
	}
	if err := c.decode(&request); err != nil {
		return err
	}
	c.labels = request.Labels
	if err := c.createWith(request.settings); err != nil {
		return err
	}
	return c.created()
}

func (c *call) createWith(s settings) error {
	if err := c.work(); err != nil {
		return err
	}
	h := &hold{resident: &resident{}, c: c}
	defer h.unload()
	var err error
	if h.sh, err = c.open(s); err == nil && s.Dialect != "" { // which may have variables of its own
		h.unload()
		err = h.start(store.Shell{Settings: encode(s)})
	}
	if err != nil {
		return err
	}
	return c.add(h.sh, encode(s))
}

// add stores a copy of sh as a new shell, which becomes the call's. With an idempotency key the
// id follows from the request, so a retry finds the shell that it made.
func (c *call) add(sh *vsh.Shell, settings []byte) error {
	key, err := c.idempotencyKey()
	if err = cmp.Or(err, checkLabels(c.labels)); err != nil {
		return err
	}
	id := cmp.Or(c.chosenID, rand.Text())
	if key != "" && c.chosenID == "" {
		request := fmt.Appendf(nil, "%q %q %q %q %s", c.tenant.name, c.route.pattern, c.id, key, settings)
		if len(c.labels) > 0 {
			request = append(request, encode(c.labels)...)
		}
		digest := sha256.Sum256(request)
		id = base32.StdEncoding.EncodeToString(digest[:])
	}
	whole, err := sh.NewDelta(nil)
	if err != nil {
		return err
	}
	c.id = strings.ToLower(id[:idLength])
	return c.transfer(c.pacer(), whole.Size(), func() error {
		ctx, cancel := c.tenant.throttle.storeContext(whole.Size())
		defer cancel()
		err := c.config.Store.Create(ctx, c.key(), settings, c.labels, pacedData{whole, c.pacer()}, c.tenant.quota)
		if err == nil {
			c.journal("success")
		} else if errors.Is(err, store.ErrExists) {
			return nil
		}
		return storeFailure(err)
	})
}

func (c *call) created() error {
	c.Header().Set("Location", "/v1/shells/"+c.id)
	return c.answer(http.StatusCreated, map[string]string{"id": c.id})
}

func (c *call) fork() error {
	var request struct {
		Labels store.Labels `json:"labels"`
	}
	if err := c.decode(&request); err != nil {
		return err
	}
	h, err := c.view()
	if err != nil {
		return err
	}
	var s settings
	if err := json.Unmarshal(h.record.Settings, &s); err != nil {
		return err
	}
	if h.record.Bytes > store.MaxInline {
		c.beginBulk()
	}
	s.Session = false // the copy belongs to no client
	c.labels = request.Labels
	if c.labels == nil {
		c.labels = h.record.Labels
	}
	if err := c.add(h.sh, encode(s)); err != nil {
		return err
	}
	return c.created()
}

// importLimit is what an export of a full shell may take: its files, a baseline of as many, its history and its variables.
func (c *call) importLimit() int64 {
	limits := c.tenant.limits
	return c.uploadLimit() + int64(limits.Disk+limits.Memory) + c.tenant.config.History
}

func (c *call) importShell() (err error) {
	c.labels, err = c.labelsInQuery()
	if err != nil {
		return err
	}
	b, err := c.body(c.importLimit())
	if err != nil {
		return err
	} else if err := c.work(); err != nil {
		return err
	}
	config, err := settings{}.config(c.tenant)
	if err != nil {
		return err
	}
	c.beginBulk()
	saved := &spillingBody{body: b}
	defer saved.release()
	sh, err := vsh.Load(saved, config, vsh.Moved())
	_, explained := errors.AsType[*failure](err)
	isOurs := errors.Is(err, overlay.ErrOverBudget)
	if !explained && !isOurs && errors.Is(err, vsh.ErrBadState) {
		return badRequest("%s", message(err))
	} else if err != nil {
		return err
	}
	defer func() { _ = sh.Close() }()
	if err := c.add(sh, encode(settings{})); err != nil {
		return err
	}
	return c.created()
}

func (c *call) export() error {
	h, err := c.review()
	if err != nil {
		return err
	}
	const buffers = 2 << 20
	if err := c.charge(min(h.stored.Size(), buffers) + h.budget.Used()/8); err != nil {
		return err
	}
	c.Header().Set("Content-Type", "application/octet-stream")
	_, err = h.sh.Save(c, vsh.Anywhere())
	return err
}

func (c *call) list() error {
	const most = 1000
	query, limit := c.r.URL.Query(), most
	if query.Has("limit") {
		if limit, _ = strconv.Atoi(query.Get("limit")); limit < 1 || limit > most {
			return badRequest(`"limit" must be from 1 to %d`, most)
		}
	}
	if after := query.Get("after"); after != "" && c.setShell(after) != nil {
		return badRequest(`"after" must be a shell's id`)
	}
	labels, err := c.labelsInQuery()
	if err != nil {
		return err
	}
	if err := c.work(); err != nil {
		return err
	}
	c.beginBulk()
	ctx, cancel := storeContext(0)
	defer cancel()
	shells, err := c.config.Store.List(ctx, c.key(), labels, limit+1)
	if err != nil {
		return storeFailure(err)
	}
	page := struct {
		Shells []shellInfo `json:"shells"`
		Next   string      `json:"next,omitempty"`
	}{Shells: []shellInfo{}}
	if len(shells) > limit {
		shells, page.Next = shells[:limit], shells[limit-1].ID
	}
	for _, s := range shells {
		page.Shells = append(page.Shells, infoOf(s))
	}
	return c.answerAtLength(page)
}

func (c *call) show() error {
	record, err := c.record()
	if err != nil {
		return storeFailure(err)
	}
	return c.answer(http.StatusOK, struct {
		shellInfo
		Settings json.RawMessage `json:"settings"`
	}{infoOf(record), record.Settings})
}

// delete does not wait for a run: it ends it.
func (c *call) delete() error {
	ctx, cancel := storeContext(int64(c.tenant.limits.Disk))
	defer cancel()
	if err := c.config.Store.Delete(ctx, c.key()); err != nil {
		return storeFailure(err)
	}
	c.journal("success")
	c.tenant.keptShells.Delete(c.id)
	r := c.cache.enter(c.key())
	defer c.cache.leave(r)
	if c.cache.interrupt(r, errNoShell, nil); take(c.ctx, r.turn, c.patience(), errShellBusy) == nil {
		r.unload()
		c.cache.endTurn(r)
	}
	return c.done()
}

// change makes and stores a change that is not a run. If do fails, the shell stays as it was.
func (c *call) change(do func(*hold) ([]policy.Effect, error)) error {
	h, err := c.edit()
	if err != nil {
		return err
	}
	effects, err := do(h)
	if err != nil {
		return err
	} else if err := h.commit("", nil); err != nil {
		return err
	}
	c.journal("success", effects...)
	return c.done()
}

func (c *call) jobs() error {
	type process struct {
		PID       int       `json:"pid"`
		ParentPID int       `json:"parentPid"`
		Command   string    `json:"command"`
		Started   time.Time `json:"started"`
	}
	h, err := c.view()
	if err != nil {
		return err
	}
	jobs := []process{}
	for _, p := range h.sh.Processes() {
		jobs = append(jobs, process{p.PID, p.ParentPID, fmt.Sprintf("%.1000s", c.tenant.config.Policy.Redact(strings.Join(p.Args, " "))), p.Started.UTC()})
	}
	return c.answer(http.StatusOK, map[string][]process{"jobs": jobs})
}

func (c *call) killJobs() error {
	return c.change(func(h *hold) ([]policy.Effect, error) { return nil, h.killJobs() })
}
