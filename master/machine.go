package master

import (
	"errors"
	"io"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"github.com/hog-grid/hog/master/internal/state"
)

// A machine is the state as Raft sees it. After an entry that it cannot read it applies nothing more and takes no
// snapshot, so the log stays whole for a hog that can.
type machine struct {
	state  *state.State
	fail   func(error)
	failed atomic.Pointer[error]
}

func (m *machine) err() error {
	if err := m.failed.Load(); err != nil {
		return *err
	}
	return nil
}

func (m *machine) Apply(entry *raft.Log) any {
	command, err := state.Decode(entry.Data)
	if err != nil && m.failed.CompareAndSwap(nil, &err) {
		m.fail(err)
	}
	if m.err() != nil {
		return state.Result{Error: errNotLeader}
	}
	return m.state.Apply(command)
}

func (m *machine) Snapshot() (raft.FSMSnapshot, error) { return snapshot{m.state.Snapshot()}, m.err() }

func (m *machine) Restore(from io.ReadCloser) error {
	err := m.state.Restore(from)
	if err != nil && m.failed.CompareAndSwap(nil, &err) {
		m.fail(err)
	}
	return err
}

type snapshot struct{ state.Snapshot }

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	if err := s.Write(sink); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (snapshot) Release() {}
