package value_test

import (
	"encoding/json"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/treelang/treelang/value"
)

type Base struct {
	ID     uint64 `json:"id"`
	Hidden string
}

type Extra struct{ Note string }

type record struct {
	Base
	*Extra
	Hidden  int
	Skipped int `json:"-"`
	Ratio   float32
	Count   int            `json:"count,string"`
	Tags    []string       `json:"tags,omitempty"`
	When    time.Time      `json:"when,omitzero"`
	Addr    netip.Addr     `json:"addr"`
	Data    []byte         `json:"data"`
	ByID    map[int]string `json:"by_id"`
	Next    *record        `json:"next,omitempty"`
	Raw     json.RawMessage
	Number  json.Number
	Big     *big.Int
	Pair    [2]bool
}

func TestConversionAgreesWithEncodingJSON(t *testing.T) {
	plain := record{Raw: []byte("null"), Number: "0"}
	full := record{
		Base: Base{ID: math.MaxUint64}, Extra: &Extra{"é"}, Hidden: 3, Ratio: 0.1, Count: 7, Tags: []string{"a"},
		When: time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC), Addr: netip.MustParseAddr("127.0.0.1"), Data: []byte{1, 2},
		ByID: map[int]string{10: "x", 9: "y"}, Raw: []byte(`{"z":[1]}`), Number: "1.5",
		Big: new(big.Int).Lsh(big.NewInt(1), 80), Pair: [2]bool{true, false},
	}
	plain.Ratio = 0.5
	full.Next = &plain
	got, err := value.Of(full)
	want, _ := json.Marshal(full)
	if err != nil || got.String() != string(want) {
		t.Fatalf("Of gave %s, %v\nwant    %s", got, err, want)
	}
	var back record
	if err := got.Decode(&back); err != nil || !reflect.DeepEqual(back, full) {
		t.Errorf("Decode gave %+v, %v\nwant %+v", back, err, full)
	}
}

func TestNumbersStayExact(t *testing.T) {
	const text = `{"big":123456789012345678901234567890,"float":2.0,"id":9007199254740993,"list":[null,"a"]}`
	v, _ := value.Parse([]byte(text))
	var plain any
	if err := v.Decode(&plain); err != nil {
		t.Fatal(err)
	}
	if back, err := value.Of(plain); err != nil || back.String() != text {
		t.Errorf("got %s, %v", back, err)
	}
	var whole struct {
		Float int
		List  value.Value
	}
	if err := v.Decode(&whole); err != nil || whole.Float != 2 || whole.List.Len() != 2 {
		t.Errorf("got %+v, %v", whole, err)
	}
}

func TestDecodeErrorsGiveThePlaceAndNotTheData(t *testing.T) {
	for text, want := range map[string]string{
		`{"tags":["a",12345]}`: "int at /tags/1",
		`{"id":-12345}`:        "int at /id",
		`{"Hidden":12345.5}`:   "float at /Hidden",
		`{"when":"12345"}`:     "str at /when",
		`{"by_id":{"x":"a"}}`:  "str at /by_id/x",
		`[12345]`:              "the list does not fit",
	} {
		v, _ := value.Parse([]byte(text))
		err := v.Decode(new(record))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "12345") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if value.Int(1).Decode(1) == nil {
		t.Error("a target that is no pointer was accepted")
	}
}

func TestOfRefusesWhatJSONCannotHold(t *testing.T) {
	cycle := map[string]any{}
	cycle["self"] = cycle
	for i, x := range []any{math.NaN(), make(chan int), cycle, map[bool]int{true: 1}} {
		if _, err := value.Of(x); err == nil {
			t.Errorf("case %d was accepted", i)
		}
	}
}

func TestARepeatedFieldKeepsItsPlaceAndTakesTheLastValue(t *testing.T) {
	var fields []value.Field
	for i, name := range strings.Fields("a b é a c d e f g h i é") {
		fields = append(fields, value.Field{Name: name, Value: value.Int(int64(i))})
	}
	if got := value.Object(fields...).String(); got != `{"a":3,"b":1,"é":11,"c":4,"d":5,"e":6,"f":7,"g":8,"h":9,"i":10}` {
		t.Error(got)
	}
}
