package value

import (
	"encoding/json"

	"github.com/treelang/treelang/internal/object"
)

// Parse reads one JSON value, nested at most 5,000 levels deep.
func Parse(data []byte) (Value, error) {
	v, err := object.ParseJSON(data)
	return Value(v), err
}

// Of converts a Go value by the rules of [encoding/json], except that a Go float
// stays a float even when it is whole.
func Of(x any) (Value, error) {
	data, err := json.Marshal(x)
	if err != nil {
		return Value{}, err
	}
	return Parse(data)
}

// Decode stores v in the Go value that target points to, by the rules of
// [encoding/json].
func (v Value) Decode(target any) error {
	return json.Unmarshal(object.AppendJSON(nil, v.raw()), target)
}

// String returns v as compact JSON.
func (v Value) String() string { return string(object.AppendJSON(nil, v.raw())) }

// MarshalJSON returns v as compact JSON.
func (v Value) MarshalJSON() ([]byte, error) { return object.AppendJSON(nil, v.raw()), nil }

// UnmarshalJSON replaces v by what [Parse] gives.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v, err = Parse(data)
	return err
}
