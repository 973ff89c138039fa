package main

import (
	"fmt"
	"testing"
)

func TestEnginesAgree(t *testing.T) {
	for _, w := range works {
		for _, e := range engines {
			if setUp := e.jobs[w.name]; setUp != nil {
				if got := fmt.Sprint(setUp()()); got != w.want {
					t.Errorf("%s on %s gave %s, want %s", w.name, e.name, got, w.want)
				}
			}
		}
	}
}

// BenchmarkWork is the table's work in the form that profilers take.
func BenchmarkWork(b *testing.B) {
	for _, w := range works {
		for _, e := range engines {
			if setUp := e.jobs[w.name]; setUp != nil {
				b.Run(w.name+"/"+e.name, func(b *testing.B) {
					b.ReportAllocs()
					for job := setUp(); b.Loop(); {
						job()
					}
				})
			}
		}
	}
}
