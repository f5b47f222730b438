// Package jsonc reads settings as people save them: JSON with comments, trailing commas, CRLF or a byte-order mark.
package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tailscale/hujson"
)

// Decode fills v from settings that may also hold other programs' keys. Errors name their line.
func Decode(data []byte, v any) error { return decode(data, v, false) }

// DecodeStrict is Decode, and refuses a key that v lacks.
func DecodeStrict(data []byte, v any) error { return decode(data, v, true) }

func decode(data []byte, v any, strict bool) error {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return errors.New("it is saved as UTF-16; save it as UTF-8")
	}
	data, malformed := standardize(bytes.TrimPrefix(data, []byte("\ufeff")))
	if malformed != nil {
		return malformed
	}
	if text := string(bytes.TrimSpace(data)); text == "" || text == "null" {
		return errors.New("it holds no settings; write {} if that is meant")
	}
	at := func(offset int64, format string, args ...any) error {
		return fmt.Errorf("line %d: %s", 1+bytes.Count(data[:min(int(offset), len(data))], []byte("\n")), fmt.Sprintf(format, args...))
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if strict {
		decoder.DisallowUnknownFields()
	}
	err := decoder.Decode(v)
	if err != nil {
		if found := findFault(value{text: data}, reflect.TypeOf(v), "", strict); found != nil {
			return at(int64(found.offset), "%s", found.text)
		}
		return err
	}
	return eachKey(json.NewDecoder(bytes.NewReader(data)), func(key string, offset int64, repeated bool) error {
		if repeated { // the later one would silently replace the earlier
			return at(offset, "the key %q is given twice", key)
		}
		return nil
	})
}

// Describe says what JSON must hold for a value of type t. A type with a spelling of its own says so by a method Wanted.
func Describe(t reflect.Type) string {
	if value, ok := reflect.Zero(t).Interface().(interface{ Wanted() string }); ok {
		return value.Wanted()
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float64:
		return "a number"
	}
	return "a whole number"
}

// eachKey visits the keys within the next value, which is known to be well formed.
func eachKey(d *json.Decoder, visit func(key string, offset int64, repeated bool) error) error {
	d.UseNumber()
	open, _ := d.Token()
	if open != json.Delim('{') && open != json.Delim('[') {
		return nil
	}
	for seen := map[json.Token]bool{}; d.More(); {
		if open == json.Delim('{') {
			key, _ := d.Token()
			if err := visit(key.(string), d.InputOffset(), seen[key]); err != nil {
				return err
			}
			seen[key] = true
		}
		if err := eachKey(d, visit); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

// standardize blanks out comments and trailing commas, so that offsets and lines stay as they were.
// It returns nothing for data that has only comments.
func standardize(data []byte) ([]byte, error) {
	data = append(bytes.Clone(data), '\n') // which a last comment needs
	standard, err := hujson.Standardize(data)
	if err == nil {
		return standard, nil
	}
	if _, err := hujson.Parse(append(data, "null"...)); err == nil {
		return nil, nil
	}
	return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
}
