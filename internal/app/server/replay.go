package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/vsh/vsh/internal/app/server/store"
)

// A retryKey is a request's Idempotency-Key, with the digest of the request. Without a key it is zero.
type retryKey struct {
	name   string
	digest [sha256.Size]byte
}

func (c *call) retryKeyOf(request any) (key retryKey, err error) {
	key.name, err = c.idempotencyKey()
	if key.name != "" {
		key.digest = sha256.Sum256(encode(request))
	}
	return key, err
}

// A keptReply is an answer as it is stored: after the digest of its request.
type keptReply struct {
	digest store.Bytes
	answer store.Data
}

func (r keptReply) Size() int64 { return r.digest.Size() + r.answer.Size() }

func (r keptReply) WriteTo(w io.Writer) (int64, error) {
	if n, err := r.digest.WriteTo(w); err != nil {
		return n, err
	}
	n, err := r.answer.WriteTo(w)
	return r.digest.Size() + n, err
}

// commitAndAnswer stores the call's change, with the answer if a retry may ask for that.
func (h *hold) commitAndAnswer(key retryKey, value any, onceStored func()) error {
	h.touched = true
	answer, err := h.c.newDocument(value)
	if err != nil {
		return err
	}
	var reply store.Data
	if key.name != "" {
		reply = keptReply{key.digest[:], answer}
	}
	if err := h.commit(key.name, reply); err != nil {
		return err
	}
	if onceStored != nil {
		onceStored()
	}
	return h.c.sendJSON(answer)
}

// replay gives the answer that was stored with a key, if there is one.
func (c *call) replay(key retryKey) (replayed bool, err error) {
	if key.name == "" {
		return false, nil
	}
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	finding := time.AfterFunc(storeTimeout(0), cancel) // from then on the client sets the pace
	defer finding.Stop()
	var own error
	err = c.config.Store.Reply(ctx, c.key(), key.name, func(size int64, reply io.Reader) error {
		finding.Stop()
		replayed = true
		own = c.sendKept(key, size, reply)
		return own
	})
	return replayed, unlessOwn(err, own)
}

func (c *call) sendKept(key retryKey, size int64, reply io.Reader) error {
	var digest [sha256.Size]byte
	if _, err := io.ReadFull(reply, digest[:]); err != nil {
		return err
	}
	if digest != key.digest {
		return fail(http.StatusUnprocessableEntity, "key_reused", "this Idempotency-Key was used for a different request")
	}
	const storesBuffers = 1 << 20
	if err := c.charge(min(size, storesBuffers)); err != nil {
		return err
	}
	c.Header().Set("Idempotent-Replayed", "true")
	if c.events != nil {
		start := &chargedBuffer{c: c}
		if err := c.replayOutput(io.TeeReader(reply, start)); err != nil {
			return err
		}
		reply = io.MultiReader(&start.text, reply)
	}
	return c.sendJSON(readOnce{reply, size - sha256.Size})
}

// replayOutput sends the streams of a result as events. They are its first two fields.
func (c *call) replayOutput(result io.Reader) error {
	decoder := json.NewDecoder(result)
	var words [5]string // a brace, and two names with their values
	for i := range words {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		words[i], _ = token.(string)
	}
	return cmp.Or(c.events.text(words[1], words[2]), c.events.text(words[3], words[4]))
}

// A chargedBuffer holds JSON, and charges a call for it and for what decoding makes of it.
type chargedBuffer struct {
	c       *call
	text    bytes.Buffer
	charged int64
}

func (b *chargedBuffer) Write(text []byte) (int, error) {
	const copies, perItem = 6, 32
	cost := int64(copies*len(text) + perItem*bytes.Count(text, []byte(",")))
	if err := b.c.charge(cost); err != nil {
		return 0, err
	}
	b.charged += cost
	return b.text.Write(text)
}

// readOnce is Data that can be written only once.
type readOnce struct {
	source io.Reader
	size   int64
}

func (r readOnce) Size() int64 { return r.size }

func (r readOnce) WriteTo(w io.Writer) (int64, error) { return io.CopyN(w, r.source, r.size) }
