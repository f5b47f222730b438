package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A Schema is the part of JSON Schema that tools use.
type Schema struct {
	Type        any                `json:"type"` // a name, or a list with "null"
	Description string             `json:"description,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitzero"`
	Required    []string           `json:"required,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	MinLength   int                `json:"minLength,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     *float64           `json:"maximum,omitempty"`
	Default     any                `json:"default,omitempty"`

	clamps bool // a value above the maximum is taken as that
}

// schemaOf describes a Go type. A field is required unless its json tag omits it, and its other
// tags are about, enum, default, min (also a string's length), and max or cap.
func schemaOf(t reflect.Type) *Schema {
	switch t.Kind() {
	case reflect.String:
		return &Schema{Type: "string"}
	case reflect.Bool:
		return &Schema{Type: "boolean"}
	case reflect.Int:
		return &Schema{Type: "integer"}
	case reflect.Float64:
		return &Schema{Type: "number"}
	case reflect.Slice:
		return &Schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.Pointer:
		s := schemaOf(t.Elem())
		s.Type = []any{s.Type, "null"}
		return s
	}
	s := &Schema{Type: "object", Properties: map[string]*Schema{}}
	for _, field := range reflect.VisibleFields(t) {
		name, omission, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		if s.Properties[name] = fieldSchema(field); omission == "" {
			s.Required = append(s.Required, name)
		}
	}
	return s
}

func fieldSchema(field reflect.StructField) *Schema {
	number := func(tag string) *float64 {
		if n, err := strconv.ParseFloat(field.Tag.Get(tag), 64); err == nil {
			return &n
		}
		return nil
	}
	s := schemaOf(field.Type)
	s.Description, s.Enum, s.Minimum, s.Maximum = field.Tag.Get("about"), strings.Fields(field.Tag.Get("enum")), number("min"), number("max")
	if s.clamps = number("cap") != nil; s.clamps {
		s.Maximum = number("cap")
	}
	if s.Type == "string" && s.Minimum != nil {
		s.MinLength, s.Minimum = int(*s.Minimum), nil
	}
	if text := field.Tag.Get("default"); text != "" && json.Unmarshal([]byte(text), &s.Default) != nil {
		s.Default = text
	}
	return s
}

// conform checks a decoded argument, and returns it with its defaults.
func (s *Schema) conform(name string, value any) (any, error) {
	switch value := s.unquoted(value).(type) {
	case string:
		switch {
		case s.Type != "string":
		case s.MinLength > 0 && strings.TrimSpace(value) == "":
			return nil, fmt.Errorf("%s must not be empty", name)
		case strings.Contains(value, "\x00"):
			return nil, fmt.Errorf("%s must not hold a NUL character", name)
		case len(s.Enum) > 0 && !slices.Contains(s.Enum, value):
			return nil, fmt.Errorf("%s must be one of: %s", name, strings.Join(s.Enum, ", "))
		default:
			return value, nil
		}
	case bool:
		if s.Type == "boolean" {
			return value, nil
		}
	case float64:
		switch {
		case s.Type != "number" && (s.Type != "integer" || value != math.Trunc(value)):
		case s.Minimum != nil && value < *s.Minimum:
			return nil, fmt.Errorf("%s must be at least %.f", name, *s.Minimum)
		case s.Maximum != nil && value > *s.Maximum && !s.clamps:
			return nil, fmt.Errorf("%s must be at most %.f", name, *s.Maximum)
		case s.Maximum != nil:
			return min(value, *s.Maximum), nil
		default:
			return max(min(value, math.MaxInt32), math.MinInt32), nil
		}
	case []any:
		if s.Type == "array" {
			for i := range value {
				item, err := s.Items.conform(fmt.Sprintf("%s[%d]", name, i), value[i])
				if err != nil {
					return nil, err
				}
				value[i] = item
			}
			return value, nil
		}
	case map[string]any:
		if s.Type == "object" {
			return value, s.conformFields(value)
		}
	}
	return nil, fmt.Errorf("%s must be of type %s", name, s.Type)
}

// unquoted reads a number, a truth value or a list that a model has sent as a string of JSON.
func (s *Schema) unquoted(value any) any {
	text, isText := value.(string)
	var meant any
	if isText && s.Type != "string" && json.Unmarshal([]byte(text), &meant) == nil {
		return meant
	}
	return value
}

func (s *Schema) conformFields(fields map[string]any) (err error) {
	names := slices.Sorted(maps.Keys(s.Properties))
	for _, name := range names {
		switch property := s.Properties[name]; {
		case fields[name] != nil:
			if fields[name], err = property.conform(name, fields[name]); err != nil {
				return err
			}
		case slices.Contains(s.Required, name):
			return fmt.Errorf("%s is required (of type %s)", name, property.Type)
		case property.Default != nil:
			fields[name] = property.Default
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if s.Properties[name] == nil {
			return fmt.Errorf("there is no parameter %.80q; the parameters are [%s]", name, strings.Join(names, ", "))
		}
	}
	return nil
}

const maxArguments = 1 << 20

// define adds a tool whose parameters are the fields of A.
func define[A any](s *Set, t Tool, call func(context.Context, A) Result) {
	t.Input = schemaOf(reflect.TypeFor[A]())
	t.call = callWith(s, t, call)
	if len(s.tools) == 0 || t.runsScripts { // the first tool always does
		t.OpenWorld = s.mayReachOthers()
		t.Destructive = t.OpenWorld || s.config.WriteThrough && !s.isReadOnly()
	}
	s.tools = append(s.tools, t)
}

// callWith returns a function that checks arguments against the tool's schema, and passes them on.
func callWith[A any](s *Set, t Tool, call func(context.Context, A) Result) func(context.Context, json.RawMessage) Result {
	return func(ctx context.Context, data json.RawMessage) Result {
		var args A
		var err error
		if s.caller.Args, err = decodeArguments(t.Input, data, &args); err != nil {
			return failure("Invalid arguments for %s: %v.", t.Name, err)
		}
		return call(ctx, args)
	}
}

func outputOf[R any]() *Schema {
	s := schemaOf(reflect.TypeFor[R]())
	s.Properties[noticeField] = &Schema{Type: "string", Description: "What else the model has to know."}
	return s
}

func decodeArguments(schema *Schema, data []byte, args any) (fields map[string]any, err error) {
	if len(data) > maxArguments {
		return nil, fmt.Errorf("they are %d bytes, and the limit is %d; split the work over several calls", len(data), maxArguments)
	}
	if len(bytes.TrimSpace(data)) > 0 && json.Unmarshal(data, &fields) != nil {
		return nil, fmt.Errorf("they must be a JSON object")
	} else if fields == nil {
		fields = map[string]any{}
	}
	if err = schema.conformFields(fields); err == nil {
		data, err = json.Marshal(fields)
	}
	if err == nil {
		err = json.Unmarshal(data, args)
	}
	return fields, err
}
