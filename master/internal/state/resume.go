package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/btree/v2"

	"github.com/hog-grid/hog/internal/api"
)

// A Shelf says which of the map outputs that pilots may have kept of a job are of use when it is resumed.
type Shelf struct {
	Round int
	Stale []int // the maps whose input has changed since, or had been left out
}

// KeptJob returns the record of a job that can be resumed.
func (s *State) KeptJob(id api.JobID) (*Job, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.keptJob(id)
}

func (s *State) keptJob(id api.JobID) (*Job, error) {
	job, err := s.job(id)
	switch {
	case err != nil || job.Kept:
		return job, err
	case job.State == api.JobRunning:
		return nil, api.Errorf(api.Invalid, "%s is running", id)
	case job.State == api.JobSucceeded:
		return nil, api.Errorf(api.Invalid, "%s has succeeded, so there is nothing left of it to run", id)
	}
	return nil, api.Errorf(api.Invalid, "the work of %s is no longer kept; run the job again", id)
}

// CountParts counts the finished parts of a job that is running or can be resumed.
func (s *State) CountParts(id api.JobID) int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if parts := cmp.Or(s.parts[id], s.kept[id]); parts != nil {
		return parts.Len()
	}
	return 0
}

// expire drops the work of a job, unless it has been resumed since the round in which it was kept.
func (s *State) expire(phase api.PhaseID) error {
	job, err := s.keptJob(phase.Job)
	if err != nil || job.Round != phase.Round {
		return movedOn(phase)
	}
	s.dropWork(*job)
	s.forgetOldest(false)
	return nil
}

// Resume starts a job that is kept again, from where it was.
type Resume api.ResumeRequest

func (c *Resume) apply(s *State) error {
	kept, err := s.keptJob(c.ID)
	if err != nil {
		return err
	}
	if kept.Untidy() {
		return api.Errorf(api.Invalid, "%s cannot be resumed until its object store has been cleared up; `hog job status %[1]s` says why it has not", c.ID)
	}
	if len(c.Inputs) != len(kept.Inputs) {
		return api.Errorf(api.Invalid, "%s has %d inputs, not %d", c.ID, len(kept.Inputs), len(c.Inputs))
	}
	if err := s.checkOutput(kept.Spec.Output); err != nil {
		return err
	}
	r := resumption{Job: *kept, parts: s.kept[c.ID].Clone()}
	r.Inputs, r.Splits, r.Shelf = slices.Clone(r.Inputs), slices.Clone(r.Splits), &Shelf{Round: r.Shelf.Round}
	r.retryLeftOut()
	for i, now := range c.Inputs {
		if err := s.resolve(&now); err != nil {
			return fmt.Errorf("%s cannot be resumed: %w", c.ID, err)
		}
		if err := r.replaceInput(i, now); err != nil {
			return err
		}
	}
	if !r.mapsAreFinal() && r.Spec.Stages[0].QuickMap && r.Spec.MaxFailed == 0 && c.MaxFailed > 0 {
		r.Splits, r.Bounds, r.Shelf = nil, nil, nil // its maps may have several blocks each, and one that is bad must go alone
	}
	r.Spec.MaxFailed, r.Spec.Need = c.MaxFailed, c.Need
	if r.FailedInputs > c.MaxFailed {
		return api.Errorf(api.Invalid, "%s has left out %d inputs already, which is more than %d", c.ID, r.FailedInputs, c.MaxFailed)
	}
	r.State, r.Error, r.Ended, r.Kept, r.MapsDone = api.JobRunning, "", time.Time{}, false, 0
	r.Lease, r.Round = s.openLease(c.ID), r.Round+1
	s.unlist(c.ID)
	s.put(r.Job)
	s.parts[c.ID] = r.parts
	delete(s.kept, c.ID)
	s.release(r.dropped)
	return nil
}

// A resumption is a job that is being fitted to its inputs as they are now.
type resumption struct {
	Job
	parts   *btree.Map[int, Part]
	dropped []api.Block   // of the parts that are to be made again
	readers map[int][]int // the maps that read each input
}

// mapsAreFinal reports whether later work has been built on what the maps made of the input.
func (r *resumption) mapsAreFinal() bool { return r.Stage > 0 || r.Reduces > 0 && r.parts.Len() > 0 }

// retryLeftOut gives the inputs that were left out another chance. The fault may have been too little memory, or a
// file server that was down.
func (r *resumption) retryLeftOut() {
	if r.mapsAreFinal() {
		return
	}
	for _, failed := range r.Failed {
		part, _ := r.parts.Delete(failed.Map)
		r.dropped, r.Shelf.Stale = append(r.dropped, part.Blocks...), append(r.Shelf.Stale, failed.Map)
	}
	r.Failed, r.FailedInputs = nil, 0
}

// sameContent goes by the checksums of a file of the cluster, so one that has been stored anew is still the same, and
// of one on the web whose server has no validators.
func sameContent(a, b api.Input) bool {
	switch {
	case a.Object != nil && a.InPlace:
		return b.Object != nil && a.Size == b.Size && a.Object.ETag == b.Object.ETag && a.Object.LastModified == b.Object.LastModified
	case a.Object == nil && (a.InPlace || a.Staged):
		return a.Size == b.Size && a.Modified.Equal(b.Modified)
	}
	return slices.EqualFunc(a.Blocks, b.Blocks, func(x, y api.Block) bool { return x.Size == y.Size && x.Checksum == y.Checksum })
}

// replaceInput takes an input as it is now. It may have changed, as a bad one that has been mended has, if one map
// reads all of it and no finished work depends on what it was.
func (r *resumption) replaceInput(index int, now api.Input) error {
	input := &r.Inputs[index]
	changed := !sameContent(*input, now)
	input.Size, input.Modified, input.Blocks, input.Storage = now.Size, now.Modified, now.Blocks, now.Storage
	input.Object, input.InPlace, input.Staged = now.Object, now.InPlace, now.Staged
	if !changed {
		return nil
	}
	refusal := api.Errorf(api.Invalid, "%s cannot be resumed: it relies on the input %s, which has changed", r.ID, input.Path)
	if len(input.Splits) > 1 || r.mapsAreFinal() {
		return refusal
	}
	if len(input.Splits) == 1 {
		input.Splits = []int64{input.Size}
	}
	if r.Splits == nil {
		return nil
	}
	readers := r.readersOf(index)
	if len(readers) != 1 {
		return refusal
	}
	reader := readers[0]
	if r.parts.Contains(reader) {
		return refusal
	}
	r.Shelf.Stale, r.Splits[reader] = append(r.Shelf.Stale, reader), slices.Clone(r.Splits[reader])
	r.Splits[reader][slices.IndexFunc(r.Splits[reader], func(p api.Piece) bool { return p.Input == index })].Length = input.Size
	return nil
}

func (r *resumption) readersOf(input int) []int {
	if r.readers == nil {
		r.readers = map[int][]int{}
		for i, split := range r.Splits {
			for _, piece := range split {
				r.readers[piece.Input] = append(r.readers[piece.Input], i)
			}
		}
	}
	return r.readers[input]
}
