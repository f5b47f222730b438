package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/units"
)

// An Amount is a count or a number of bytes, written as 65536 or "64KiB". Zero is unset.
type Amount int64

const largestAmount = 1 << 50

// Wanted says how an Amount is written, for messages.
func (Amount) Wanted() string { return `a number above zero, or a size such as "64MiB"` }

// Set reads an amount as a flag or as JSON has it.
func (a *Amount) Set(text string) error {
	n, ok := units.Size(text)
	if !ok || n <= 0 || text[0] > '9' { // GNU's tools take a suffix alone
		return errors.New("want " + a.Wanted())
	}
	*a = Amount(min(n, largestAmount))
	return nil
}

// String writes the amount with the largest unit that divides it.
func (a Amount) String() string {
	unit := ""
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if a == 0 || a%1024 != 0 {
			break
		}
		a /= 1024
		unit = larger
	}
	return fmt.Sprint(int64(a), unit)
}

func (a *Amount) UnmarshalJSON(data []byte) error {
	if string(data) == "null" || a.Set(strings.Trim(string(data), `"`)) == nil {
		return nil
	}
	return mistyped[Amount](data)
}

// A Duration is written as "30s", "1h30m" or "7d". Text without a unit is seconds, and "0" is Never.
// A JSON number is refused, as JavaScript would mean milliseconds by it and Python seconds. Zero is unset.
type Duration time.Duration

// Never is the Duration of a limit that is lifted.
const Never Duration = -1

// Wanted says how a Duration is written, for messages.
func (Duration) Wanted() string { return `a duration such as "30s" or "2m"` }

// Set reads a duration as a flag or as JSON has it.
func (d *Duration) Set(text string) error {
	parsed, ok := units.Duration(text)
	if !ok {
		var err error
		parsed, err = time.ParseDuration(text)
		if err != nil || parsed < 0 {
			return errors.New("want " + d.Wanted())
		}
	}
	*d = Duration(parsed)
	if parsed == 0 {
		*d = Never
	}
	return nil
}

func (d Duration) String() string {
	if d < 0 {
		return "0"
	}
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

func (d Duration) MarshalJSON() ([]byte, error) {
	if d <= 0 {
		return json.Marshal(d.String())
	}
	return json.Marshal(time.Duration(d).String())
}

func (d *Duration) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var text string
	if json.Unmarshal(data, &text) != nil || d.Set(text) != nil {
		return mistyped[Duration](data)
	}
	return nil
}

// mistyped returns the kind of error to which encoding/json adds the field's name.
func mistyped[T any](data []byte) error {
	return &json.UnmarshalTypeError{Value: fmt.Sprintf("%.40s", data), Type: reflect.TypeFor[T]()}
}
