package journal

import (
	"database/sql"
	"fmt"
	"sync"
	"time"

	"github.com/treelang/treelang/value"
)

// flushDelay is the longest that a read's result waits in memory.
const flushDelay = 100 * time.Millisecond

// A writer stores one execution. The run queues changes; they are committed in
// order, by a timer or when the run needs them stored. After one failure nothing
// more is stored, so the journal always holds a prefix of what happened.
type writer struct {
	run    *Run
	number int // of the execution
	setup  Setup
	title  string

	mu     sync.Mutex
	queue  []change
	ending *Ending // a new one that is yet to be stored
	timer  *time.Timer
	err    error

	committing sync.Mutex
	begun      bool          // the execution has its row
	sums       map[int]int64 // of the results stored, by the number of their call
}

// A change is a call as it now stands.
type change struct {
	call      Call
	isNew     bool
	hasResult bool // call.Result has just arrived
}

// add queues a change, and returns the failure of an earlier commit.
func (w *writer) add(c change) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.queue = append(w.queue, c)
		w.schedule(flushDelay)
	}
	return w.err
}

// warm has the execution stored in the background, so that the file is opened while tools work.
func (w *writer) warm() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.schedule(0)
}

func (w *writer) schedule(delay time.Duration) {
	if w.timer == nil {
		w.timer = time.AfterFunc(delay, func() { _ = w.flush(writing) }) // the failure is kept in w.err
	}
}

// end stores how the execution stands, with all that is queued.
func (w *writer) end(ending Ending, mode access) error {
	w.mu.Lock()
	w.ending = &ending
	w.mu.Unlock()
	return w.flush(mode)
}

func (w *writer) flush(mode access) error {
	w.committing.Lock()
	defer w.committing.Unlock()
	w.mu.Lock()
	queue, ending, err := w.queue, w.ending, w.err
	w.queue, w.ending = nil, nil
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	w.mu.Unlock()
	// A sync is never skipped: the timer may have taken the change that needs it.
	if err != nil || w.begun && len(queue) == 0 && ending == nil && mode != syncing {
		return err
	}
	if err = w.commit(mode, queue, ending); err != nil {
		w.mu.Lock()
		w.err = err
		w.mu.Unlock()
	}
	return err
}

func (w *writer) commit(mode access, queue []change, ending *Ending) error {
	run := w.run
	if err := run.hold(); err != nil {
		return err
	}
	key := run.key.Load()
	err := run.store.transact(mode, func(tx *sql.Tx) (err error) {
		var added growth
		if !w.begun {
			if key, err = w.insertExecution(tx, key, &added); err != nil {
				return err
			}
		}
		if err := w.storeCalls(tx, key, queue, &added); err != nil {
			return err
		}
		if ending != nil {
			if err := w.storeEnding(tx, key, ending, &added); err != nil {
				return err
			}
		}
		return w.updateRun(tx, key, added)
	})
	if err != nil {
		return err
	}
	w.begun = true
	if run.key.Swap(key) == 0 {
		run.store.retain()
	}
	return nil
}

// growth is what a commit changes in the row of the run.
type growth struct {
	calls, writes, bytes int
	status               sql.Null[Status]
}

func (w *writer) insertExecution(tx *sql.Tx, key int64, added *growth) (int64, error) {
	if key == 0 {
		err := tx.QueryRow("INSERT INTO runs (id, title, status, started, updated) VALUES (?1, ?2, ?3, ?4, ?4) RETURNING key",
			w.run.id, w.title, Running, w.setup.Started.UnixMilli()).Scan(&key)
		if err != nil {
			return 0, err
		}
	}
	if err := w.fenced(tx.Exec("UPDATE runs SET executions = ?1, status = ?2 WHERE key = ?3 AND executions = ?1 - 1", w.number, Running, key)); err != nil {
		return 0, err
	}
	w.setup.Engine = engine()
	setup, err := seal(&w.setup)
	if err != nil {
		return 0, err
	}
	ending, err := seal(Ending{Status: Running})
	if err != nil {
		return 0, err
	}
	added.bytes += len(setup.text)
	_, err = tx.Exec("INSERT INTO executions VALUES (?, ?, ?, ?, ?, ?)", key, w.number, string(setup.text), setup.sum, string(ending.text), ending.sum)
	return key, err
}

func (w *writer) storeCalls(tx *sql.Tx, key int64, queue []change, added *growth) error {
	if len(queue) == 0 {
		return nil
	}
	upsert, err := tx.Prepare(`INSERT INTO calls VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
		SET call = excluded.call, call_sum = excluded.call_sum, result = coalesce(excluded.result, result)`)
	if err != nil {
		return err
	}
	defer upsert.Close()
	for _, c := range queue {
		var result sql.NullString
		if c.hasResult {
			text, _ := c.call.Result.MarshalJSON() // it never fails
			result, w.sums[c.call.Number] = sql.NullString{String: string(text), Valid: true}, checksum(text)
		}
		c.call.Result = value.Value{}
		record, err := seal(&storedCall{c.call, w.sums[c.call.Number]})
		if err != nil {
			return err
		}
		if _, err := upsert.Exec(key, int64(c.call.Number), string(record.text), record.sum, result); err != nil {
			return err
		}
		added.count(c, len(record.text), len(result.String))
	}
	return nil
}

func (g *growth) count(c change, record, result int) {
	g.bytes += result
	if !c.isNew {
		return
	}
	g.bytes += record
	if !c.call.Replayed {
		g.calls++
		if c.call.Write {
			g.writes++
		}
	}
}

func (w *writer) storeEnding(tx *sql.Tx, key int64, ending *Ending, added *growth) error {
	record, err := seal(ending)
	if err != nil {
		return err
	}
	added.bytes += len(record.text)
	added.status = sql.Null[Status]{V: ending.Status, Valid: true}
	_, err = tx.Exec("UPDATE executions SET ending = ?, ending_sum = ? WHERE run = ? AND number = ?", string(record.text), record.sum, key, w.number)
	return err
}

func (w *writer) updateRun(tx *sql.Tx, key int64, added growth) error {
	// The sum with the old time makes each commit change the row, and so reach the disk.
	return w.fenced(tx.Exec(`UPDATE runs SET updated = max(?, updated + 1), status = coalesce(?, status), calls = calls + ?, writes = writes + ?, bytes = bytes + ?
		WHERE key = ? AND executions = ?`, time.Now().UnixMilli(), added.status, added.calls, added.writes, added.bytes, key, w.number))
}

// fenced fails unless an update found the run as this execution left it. It backs up
// the lock, whose file can be deleted.
func (w *writer) fenced(result sql.Result, err error) error {
	if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); err != nil || n == 1 {
		return err
	}
	return fmt.Errorf("%w: %s was resumed or removed meanwhile", ErrBusy, w.run.id)
}
