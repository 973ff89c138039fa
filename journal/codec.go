package journal

import (
	"encoding/json"
	"hash/crc32"

	"github.com/treelang/treelang/value"
)

// A storedCall is the row of a call. Its result has a column of its own, so that
// the rest can be written again once the result is no longer in memory.
type storedCall struct {
	Call
	ResultSum int64 `json:"result_sum,omitzero"`
}

// A sealed is JSON text with its checksum.
type sealed struct {
	text []byte
	sum  int64
}

func checksum(text []byte) int64 { return int64(crc32.ChecksumIEEE(text)) }

func seal(v any) (sealed, error) {
	text, err := json.Marshal(v)
	return sealed{text, checksum(text)}, err
}

func (s sealed) open(what string, target any) error {
	if checksum(s.text) != s.sum {
		return damage("the record of %s does not match its checksum", what)
	}
	if err := json.Unmarshal(s.text, target); err != nil {
		return damage("the record of %s cannot be read: %v", what, err)
	}
	return nil
}

func openCall(record sealed, result []byte) (*Call, error) {
	var stored storedCall
	if err := record.open("a call", &stored); err != nil {
		return nil, err
	}
	call := &stored.Call
	if call.State != Returned || call.Replayed {
		return call, nil
	}
	if checksum(result) != stored.ResultSum {
		return nil, damage("the result of call %d does not match its checksum", call.Number)
	}
	var err error
	if call.Result, err = value.Parse(result); err != nil {
		return nil, damage("the result of call %d cannot be read: %v", call.Number, err)
	}
	return call, nil
}
