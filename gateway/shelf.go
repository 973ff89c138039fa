package gateway

import (
	"container/list"
	"sync"
	"time"
)

const (
	shelfLife = time.Hour // since an item was last used
	minCharge = 16 << 10  // so that the bound on bytes is one on items too
)

// A shelf holds what clients may come back for: large results and runs that have
// ended. Each item is visible to its owner alone.
type shelf struct {
	mu         sync.Mutex
	used, room int64
	order      list.List // of *item, the least recently used first
	items      map[label]*list.Element
}

type label struct {
	owner owner
	name  string
}

type item struct {
	label
	content any
	size    int64
	touched time.Time
}

func newShelf(room int64) *shelf {
	return &shelf{room: room, items: map[label]*list.Element{}}
}

// put makes room by dropping older items. The new one stays, whatever its size.
func (s *shelf) put(o owner, name string, content any, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	it := &item{label{o, name}, content, max(int64(size), minCharge), time.Now()}
	s.drop(s.items[it.label])
	for s.order.Len() > 0 && s.used+it.size > s.room {
		s.drop(s.order.Front())
	}
	s.items[it.label] = s.order.PushBack(it)
	s.used += it.size
}

// get returns nil if the owner has nothing under that name.
func (s *shelf) get(o owner, name string) any {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.items[label{o, name}]
	if e == nil {
		return nil
	}
	s.order.MoveToBack(e)
	it := e.Value.(*item)
	it.touched = time.Now()
	return it.content
}

func (s *shelf) remove(o owner, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(s.items[label{o, name}])
}

func (s *shelf) clear(o owner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for l, e := range s.items {
		if l.owner == o {
			s.drop(e)
		}
	}
}

func (s *shelf) expire(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for e := s.order.Front(); e != nil && now.Sub(e.Value.(*item).touched) > shelfLife; e = s.order.Front() {
		s.drop(e)
	}
}

func (s *shelf) drop(e *list.Element) {
	if e != nil {
		it := s.order.Remove(e).(*item)
		delete(s.items, it.label)
		s.used -= it.size
	}
}
