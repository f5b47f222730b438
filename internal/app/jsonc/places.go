package jsonc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// Package encoding/json does not say where an unknown key is, and gives the wrong place for a
// value that its own type refused. So a fault is looked for again, one value at a time.

// A value is a part of a well-formed document.
type value struct {
	key    string // in its object, or its number in its array
	offset int    // of its first byte
	text   []byte
}

// parts returns the values directly within an object or an array.
func (v value) parts() (parts []value) {
	decoder := json.NewDecoder(bytes.NewReader(v.text))
	open, _ := decoder.Token()
	for (open == json.Delim('{') || open == json.Delim('[')) && decoder.More() {
		part := value{key: strconv.Itoa(len(parts))}
		if open == json.Delim('{') {
			key, _ := decoder.Token()
			part.key = key.(string)
		}
		var text json.RawMessage
		_ = decoder.Decode(&text) // it is well formed
		part.text = text
		part.offset = v.offset + int(decoder.InputOffset()) - len(text)
		parts = append(parts, part)
	}
	return parts
}

func (v value) startsWith(c byte) bool { return bytes.HasPrefix(bytes.TrimSpace(v.text), []byte{c}) }

// A fault is what is wrong, and the offset at which it is.
type fault struct {
	offset int
	text   string
}

// findFault returns the first fault of a value that should be of type t and is the setting of that name, or nil.
func findFault(v value, t reflect.Type, name string, strict bool) *fault {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	isObject := v.startsWith('{') && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map)
	isArray := v.startsWith('[') && t.Kind() == reflect.Slice
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) || !isObject && !isArray {
		return checkWhole(v, t, name)
	}
	for _, part := range v.parts() {
		partName := name
		if isObject {
			partName = strings.TrimPrefix(name+"."+part.key, ".")
		}
		partType := typeOfPart(t, part.key)
		if partType == nil && strict {
			return &fault{part.offset, fmt.Sprintf("unknown key %q", partName)}
		}
		if partType == nil {
			continue
		}
		if found := findFault(part, partType, partName, strict); found != nil {
			return found
		}
	}
	return nil
}

func checkWhole(v value, t reflect.Type, name string) *fault {
	setting := strings.TrimSpace("the setting " + name)
	switch err := json.Unmarshal(v.text, reflect.New(t).Interface()).(type) {
	case nil:
		return nil
	case *json.UnmarshalTypeError:
		return &fault{v.offset, fmt.Sprintf("%s should be %s, not %s", setting, Describe(err.Type), err.Value)}
	default:
		return &fault{v.offset, fmt.Sprintf("%s: %v", setting, err)}
	}
}

// typeOfPart returns nil for a key that a struct lacks.
func typeOfPart(t reflect.Type, key string) reflect.Type {
	if t.Kind() != reflect.Struct {
		return t.Elem()
	}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && !field.Anonymous {
			name = field.Name
		}
		if field.IsExported() && name != "-" && strings.EqualFold(name, key) {
			return field.Type
		}
	}
	return nil
}

// Line returns the line of the value at a path of keys and numbers, or of the last one on the way that is there.
func Line(data []byte, path ...string) int {
	data, _ = standardize(bytes.TrimPrefix(data, []byte("\ufeff"))) // it has been decoded
	v := value{text: data}
	for _, key := range path {
		for _, part := range v.parts() {
			if strings.EqualFold(part.key, key) {
				v = part
				break
			}
		}
	}
	return 1 + bytes.Count(data[:v.offset], []byte("\n"))
}
