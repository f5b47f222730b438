package server

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/app/server/store"
)

// piece is how much of a long answer is in memory at once.
const piece = 32 << 10

// A document is an answer in JSON that may be long. Its text is never held unless it is short.
type document struct {
	value any // a struct, none of whose fields is embedded
	size  int64
	start []byte // of the text
}

// newDocument measures an answer, and charges the call for the lists in it.
func (c *call) newDocument(value any) (*document, error) {
	d := &document{value: value}
	encoder := &pieceEncoder{w: (*measure)(d)}
	encoder.object(value)
	return d, c.charge(encoder.weight)
}

// A measure is a document that is being sized.
type measure document

func (m *measure) Write(text []byte) (int, error) {
	m.size += int64(len(text))
	if m.size <= piece {
		m.start = append(m.start, text...)
	}
	return len(text), nil
}

func (d *document) Size() int64 { return d.size }

func (d *document) WriteTo(w io.Writer) (int64, error) {
	if d.size <= piece {
		return store.Bytes(d.start).WriteTo(w)
	}
	buffered := bufio.NewWriterSize(w, piece) // which keeps its first error
	encoder := &pieceEncoder{w: buffered}
	encoder.object(d.value)
	return d.size, buffered.Flush()
}

// answerAtLength is answer for a value that a tenant can make large.
func (c *call) answerAtLength(value any) error {
	d, err := c.newDocument(value)
	if err != nil {
		return err
	}
	return c.sendJSON(d)
}

// sendJSON ends the call's hold on its shell and slots, as send does. With events, the text is the result's.
func (c *call) sendJSON(text store.Data) error {
	c.end()
	if text.Size() > store.MaxInline {
		c.beginBulk()
	}
	if c.events != nil {
		return c.events.sendText("result", text)
	}
	c.Header().Set("Content-Type", "application/json")
	c.Header().Set("Content-Length", strconv.FormatInt(text.Size(), 10))
	c.WriteHeader(http.StatusOK)
	_, err := text.WriteTo(c)
	return err
}

// A pieceEncoder writes what encode would, an item of a list or a piece of a string at a time.
type pieceEncoder struct {
	w       io.Writer
	scratch bytes.Buffer
	encoder *json.Encoder
	weight  int64 // estimates the memory of the lists
}

func (e *pieceEncoder) raw(text ...string) {
	e.scratch.Reset()
	for _, part := range text {
		e.scratch.WriteString(part)
	}
	e.write(e.scratch.Bytes())
}

func (e *pieceEncoder) write(text []byte) { _, _ = e.w.Write(text) }

// encode returns text that is valid until the next use of the encoder.
func (e *pieceEncoder) encode(value any) []byte {
	if e.encoder == nil {
		e.encoder = json.NewEncoder(&e.scratch)
		e.encoder.SetEscapeHTML(false)
	}
	e.scratch.Reset()
	_ = e.encoder.Encode(value) // none of the answers has a value that JSON lacks
	return bytes.TrimSuffix(e.scratch.Bytes(), []byte("\n"))
}

func (e *pieceEncoder) object(object any) {
	e.raw("{")
	separator := ""
	for field, value := range reflect.Indirect(reflect.ValueOf(object)).Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		isList := value.Kind() == reflect.Slice
		if option == "omitempty" && (value.IsZero() || isList && value.Len() == 0) {
			continue
		}
		e.raw(separator, `"`, name, `":`)
		separator = ","
		switch {
		case isList:
			e.list(value)
		case value.Kind() == reflect.String:
			e.text(value.String())
		default:
			e.write(e.encode(value.Interface()))
		}
	}
	e.raw("}\n")
}

// list writes nil as an empty list.
func (e *pieceEncoder) list(list reflect.Value) {
	e.raw("[")
	for i := range list.Len() {
		if i > 0 {
			e.raw(",")
		}
		item := e.encode(list.Index(i).Addr().Interface())
		e.weight += int64(len(item)) + 2*int64(list.Type().Elem().Size())
		e.write(item)
	}
	e.raw("]")
}

func (e *pieceEncoder) text(text string) {
	e.raw(`"`)
	for text != "" {
		end := endOfPiece(text)
		quoted := e.encode(text[:end])
		e.write(quoted[1 : len(quoted)-1])
		text = text[end:]
	}
	e.raw(`"`)
}

// endOfPiece returns the length of the first piece of a text, which splits no character.
func endOfPiece(text string) int {
	if len(text) <= piece {
		return len(text)
	}
	for end := piece; end > piece-utf8.UTFMax; end-- {
		if utf8.RuneStart(text[end]) {
			return end
		}
	}
	return piece
}
