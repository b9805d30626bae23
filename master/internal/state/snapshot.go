package state

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tidwall/btree/v2"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/wire"
	"github.com/hog-grid/hog/master/internal/namespace"
)

// A snapshot is a series of frames: the version, and then records, of which the last has End set.
type record struct {
	Header *header          `cbor:",omitempty"`
	LastID uint64           `cbor:",omitempty"`
	Entry  *namespace.Entry `cbor:",omitempty"`
	Job    *Job             `cbor:",omitempty"`
	End    bool             `cbor:",omitempty"`

	// A job's lists may be too long for one frame, so they go ahead of it in pieces.
	Inputs, Carried []api.Input `cbor:",omitempty"`
	Splits          []api.Split `cbor:",omitempty"`
	Parts           []Part      `cbor:",omitempty"`
}

// splitsPerRecord is for splits. An input or a part has a record to itself, since it lists blocks.
const splitsPerRecord = 1000

// A Snapshot is the state at one moment. Later commands do not touch it.
type Snapshot struct{ contents }

// Snapshot takes a snapshot, in a time that does not grow with the namespace.
func (s *State) Snapshot() Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := contents{header: s.header, tree: s.tree.Clone(), jobs: maps.Clone(s.jobs), parts: maps.Clone(s.parts), kept: maps.Clone(s.kept)}
	c.Settings, c.Tickets, c.Leases = maps.Clone(c.Settings), maps.Clone(c.Tickets), maps.Clone(c.Leases)
	c.Ended, c.Replies = slices.Clone(c.Ended), slices.Clone(c.Replies)
	for _, byJob := range []map[api.JobID]*btree.Map[int, Part]{c.parts, c.kept} {
		for id, parts := range byJob {
			byJob[id] = parts.Clone()
		}
	}
	return Snapshot{c}
}

// Write writes the snapshot.
func (s Snapshot) Write(to io.Writer) error {
	w := bufio.NewWriterSize(to, 1<<16)
	if err := errors.Join(wire.Write(w, Version), wire.Write(w, record{Header: &s.header, LastID: s.tree.LastID})); err != nil {
		return err
	}
	for e := range s.tree.All() {
		if err := wire.Write(w, record{Entry: &e}); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.jobs)) {
		if err := s.writeJob(w, *s.jobs[id]); err != nil {
			return err
		}
	}
	return errors.Join(wire.Write(w, record{End: true}), w.Flush())
}

func (s Snapshot) writeJob(w io.Writer, job Job) (err error) {
	write := func(r record) {
		if err == nil {
			err = wire.Write(w, r)
		}
	}
	for input := range slices.Chunk(job.Inputs, 1) {
		write(record{Inputs: input})
	}
	for input := range slices.Chunk(job.Carried, 1) {
		write(record{Carried: input})
	}
	for splits := range slices.Chunk(job.Splits, splitsPerRecord) {
		write(record{Splits: splits})
	}
	if parts := cmp.Or(s.parts[job.ID], s.kept[job.ID]); parts != nil {
		for part := range slices.Chunk(slices.Collect(parts.Values()), 1) {
			write(record{Parts: part})
		}
	}
	job.Inputs, job.Carried, job.Splits = nil, nil, nil
	write(record{Job: &job})
	return err
}

// Restore replaces the whole state with a snapshot's.
func (s *State) Restore(from io.Reader) error {
	r := bufio.NewReaderSize(from, 1<<16)
	version, err := wire.Read[int](r, wire.HeaderSize)
	if err != nil {
		return damaged(err)
	}
	if err := checkVersion(version); err != nil {
		return err
	}
	restored := loader{State: New()}
	for next := (record{}); !next.End; restored.load(next) {
		if next, err = wire.Read[record](r, wire.MaxFrame); err != nil {
			return damaged(err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.contents, s.blocks, s.replied = restored.contents, restored.blocks, restored.replied
	return nil
}

func damaged(cause error) error { return fmt.Errorf("the snapshot is damaged: %w", wire.NoEOF(cause)) }

// A loader builds a state from a snapshot's records.
type loader struct {
	*State
	lists record // of the next job
}

func (l *loader) load(r record) {
	l.effects = Effects{}
	l.lists.Inputs, l.lists.Carried = append(l.lists.Inputs, r.Inputs...), append(l.lists.Carried, r.Carried...)
	l.lists.Splits, l.lists.Parts = append(l.lists.Splits, r.Splits...), append(l.lists.Parts, r.Parts...)
	switch {
	case r.Header != nil:
		l.header, l.tree.LastID = *r.Header, r.LastID
		for _, reply := range l.Replies {
			l.replied[reply.Request] = reply
		}
	case r.Entry != nil:
		l.tree.Load(*r.Entry)
		l.retain(r.Entry.Blocks, r.Entry.Storage)
	case r.Job != nil:
		l.loadJob(*r.Job)
		l.lists = record{}
	}
}

func (l *loader) loadJob(job Job) {
	job.Inputs, job.Carried = append(job.Inputs, l.lists.Inputs...), append(job.Carried, l.lists.Carried...)
	job.Splits = append(job.Splits, l.lists.Splits...)
	if l.put(job); job.State != api.JobRunning && !job.Kept {
		return
	}
	parts := new(btree.Map[int, Part])
	for _, part := range l.lists.Parts {
		parts.Set(part.Index, part)
		l.retain(part.Blocks, job.Spec.Storage)
	}
	if job.Kept {
		l.kept[job.ID] = parts
	} else {
		l.parts[job.ID] = parts
	}
}
