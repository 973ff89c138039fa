package temporal

import (
	"strings"
	"testing"

	"github.com/treelang/treelang/value"
)

func TestParcelsKeepDataExact(t *testing.T) {
	s := shelf{Dir(t.TempDir()), "run"}
	for _, size := range []int{1, 2 * maxInline} {
		sent, _ := value.Parse([]byte(`{"z": 9007199254740993, "a": 1.0, "text": "` + strings.Repeat("<", size) + `"}`))
		p, err := s.pack(sent)
		var got value.Value
		if err != nil || s.unpack(p, &got) != nil || got.String() != sent.String() || (p.Key != "") != (size > 1) {
			t.Errorf("size %d: %.80v in %.80v, error %v", size, got, p, err)
		}
	}
}

func TestNoNameLeavesTheDirectory(t *testing.T) {
	d := Dir(t.TempDir())
	for _, name := range []string{"", ".", "..", "../x", "a/b", "/x"} {
		if d.Put(name, "key", nil) == nil || d.Put("run", name, nil) == nil || d.Remove(name) == nil {
			t.Errorf("%q was taken", name)
		}
	}
}
