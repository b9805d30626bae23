package task

import (
	"errors"
	"fmt"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/ipc"
	"github.com/hog-grid/hog/mr/format"
	"github.com/hog-grid/hog/mr/internal/shuffle"
	"github.com/hog-grid/hog/mr/internal/tempdir"
)

const (
	maxCounters    = 1000
	maxCounterName = 200
)

var errMisplacedAdd = errors.New("only the Map of a job with a Reduce may call Add, since its sums are partial: " +
	"set Reduce to mr.Sum, or call Emit")

// An Attempt is what the user's function sees of its task.
type Attempt struct {
	*shared
	sink    shuffle.Sink
	sums    *shuffle.Sums
	emitted int64
}

// shared is what a map and its combiner have in common.
type shared struct {
	task     *ipc.Task
	params   map[string]string
	sideDir  string // made when it is first asked for
	piece    *int   // the one that is being read
	counters api.Counters
	err      error // the first one; it fails the attempt whatever the user's function returns
}

func (s *shared) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Emit hands a record on.
func (a *Attempt) Emit(key, order, value []byte) {
	if size := len(key) + len(order) + len(value); size > format.MaxRecord {
		a.fail(fmt.Errorf("a record of %d bytes is over the limit of %d MiB", size, format.MaxRecord>>20))
	}
	if a.err == nil {
		a.emitted++
		if err := a.sink.Emit(key, order, value); err != nil {
			a.fail(err)
		}
	}
}

// Add adds n to key's sum.
func (a *Attempt) Add(key []byte, n int64) { a.sums.Add(key, n) }

// Count adds n to a counter.
func (a *Attempt) Count(name string, n int64) {
	if len(name) > maxCounterName || len(a.counters) > maxCounters {
		a.fail(fmt.Errorf("a task may have %d counters, with names of up to %d bytes", maxCounters, maxCounterName))
		return
	}
	a.counters[name] += n
}

// Spec returns the task as the parent gave it.
func (a *Attempt) Spec() *ipc.Task { return a.task }

// RecordLines returns how many lines make a record of the input.
func (a *Attempt) RecordLines() int { return max(1, a.task.RecordLines) }

// Err returns what has failed the attempt, if anything has.
func (a *Attempt) Err() error { return a.err }

// Param returns one of the job's parameters.
func (a *Attempt) Param(name string) string { return a.params[name] }

var sideDirs = tempdir.Supply{Prefix: "output-"}

// OutputDir returns the directory for files that go beside the task's part.
func (a *Attempt) OutputDir() (_ string, err error) {
	if a.sideDir == "" {
		a.sideDir, err = sideDirs.Take()
	}
	return a.sideDir, err
}

// call runs a user's function that emits to sink. Its sums go to emitSum, or are refused if that is nil.
func (s *shared) call(function func(*Attempt) error, sink shuffle.Sink, sums *shuffle.Sums, emitSum func(key, sum []byte) error) (emitted int64) {
	a := &Attempt{shared: s, sink: sink, sums: sums}
	sums.Start(int(s.task.Memory/sumsShare), func(key, sum []byte) error {
		if emitSum == nil {
			return errMisplacedAdd
		}
		a.emitted++
		return emitSum(key, sum)
	})
	if err := function(a); err != nil {
		s.fail(err)
	}
	if err := sums.Finish(); err != nil {
		s.fail(err)
	}
	return a.emitted
}
