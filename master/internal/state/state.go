// Package state is what Raft replicates: the namespace, leases, jobs, tickets and settings.
//
// A [Command] and a snapshot are stored formats, down to the types of package api that they contain. A test pins
// their fields. Applying a command depends on nothing but the state and the command.
package state

import (
	"errors"
	"sync"
	"time"

	"github.com/tidwall/btree/v2"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/master/internal/authority"
	"github.com/hog-grid/hog/master/internal/namespace"
)

// Version is the version of commands and snapshots.
const Version = 1

// repliesKept is how many answers are remembered for clients that ask again.
const repliesKept = 20_000

// State is the replicated state. It is safe for concurrent use.
type State struct {
	mu sync.RWMutex
	contents

	// These are derived from the contents.
	blocks  map[api.BlockID]*Block
	replied map[string]Reply

	effects Effects // of the command being applied
}

// contents is what a snapshot holds.
type contents struct {
	header
	tree  *namespace.Tree
	jobs  map[api.JobID]*Job
	parts map[api.JobID]*btree.Map[int, Part] // of each running job's current stage
	kept  map[api.JobID]*btree.Map[int, Part] // and of each job that can be resumed
}

type header struct {
	Owner     string
	Authority authority.Authority
	Settings  map[string]string
	Tickets   map[string]Ticket
	Leases    map[api.LeaseID]api.JobID // the job is empty for a client's lease
	LastLease api.LeaseID
	LastJob   int
	Pilots    int
	Ended     []api.JobID // oldest first
	Replies   []Reply     // oldest first
}

// A Block is a block that some file or job refers to.
type Block struct {
	api.Block
	Storage    api.Storage
	references int
}

// A Reply is the answer to a command.
type Reply struct {
	Request string
	Error   *api.Error  `cbor:",omitempty"`
	Lease   api.LeaseID `cbor:",omitempty"`
	Job     api.JobID   `cbor:",omitempty"`
	Role    string      `cbor:",omitempty"`
	Done    int         `cbor:",omitempty"` // edits
}

// Effects tell the leader where to look again. They say nothing of what it will find, since commands that were
// applied in one order may be handled in another.
type Effects struct {
	Blocks []api.BlockID
	Leases []api.LeaseID
	Job    api.JobID
}

// A Result is what applying a command gives.
type Result struct {
	Reply
	Effects Effects
}

// New returns an empty state.
func New() *State {
	return &State{
		Settings: map[string]string{}, Tickets: map[string]Ticket{}, Leases: map[api.LeaseID]api.JobID{},
		tree: namespace.New(), jobs: map[api.JobID]*Job{},
		parts: map[api.JobID]*btree.Map[int, Part]{}, kept: map[api.JobID]*btree.Map[int, Part]{},
		blocks: map[api.BlockID]*Block{}, replied: map[string]Reply{},
	}
}

// Apply applies a command, unless its request has been answered before.
func (s *State) Apply(c Command) Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reply, ok := s.replied[c.Request]; ok {
		return Result{Reply: reply}
	}
	s.effects = Effects{}
	reply := Reply{Request: c.Request}
	reply.Error = api.AsError(c.apply(s, &reply))
	if c.Request != "" {
		s.replied[c.Request] = reply
		if s.Replies = append(s.Replies, reply); len(s.Replies) > repliesKept {
			delete(s.replied, s.Replies[0].Request)
			s.Replies = s.Replies[1:]
		}
	}
	return Result{Reply: reply, Effects: s.effects}
}

func (s *State) retain(blocks []api.Block, storage api.Storage) {
	for _, b := range blocks {
		if s.blocks[b.ID] == nil {
			s.blocks[b.ID] = &Block{Block: b, Storage: storage}
			s.effects.Blocks = append(s.effects.Blocks, b.ID)
		}
		s.blocks[b.ID].references++
	}
}

func (s *State) release(blocks []api.Block) {
	for _, b := range blocks {
		if s.blocks[b.ID].references--; s.blocks[b.ID].references == 0 {
			delete(s.blocks, b.ID)
			s.effects.Blocks = append(s.effects.Blocks, b.ID)
		}
	}
}

// Answered reports whether a request has been applied.
func (s *State) Answered(request string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, ok := s.replied[request]
	return ok
}

// Read calls read with the namespace, which it must neither change nor keep.
func (s *State) Read(read func(*namespace.Tree) error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return read(s.tree)
}

// Tree returns a copy of the namespace, for a walk that is too long to hold up writers.
func (s *State) Tree() *namespace.Tree {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tree.Clone()
}

// A Standing says whether a block is needed.
type Standing int

// The standings of a block.
const (
	Garbage    Standing = iota
	Leased              // nothing refers to it, but its writer may yet
	Referenced          // by a file or a job
)

// Block returns a block's standing and, if it is referenced, the block.
func (s *State) Block(id api.BlockID) (Block, Standing) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if b := s.blocks[id]; b != nil {
		return *b, Referenced
	}
	if _, open := s.Leases[id.Lease]; open {
		return Block{}, Leased
	}
	return Block{}, Garbage
}

// Blocks returns every referenced block.
func (s *State) Blocks() []Block {
	s.mu.RLock()
	defer s.mu.RUnlock()
	blocks := make([]Block, 0, len(s.blocks))
	for _, b := range s.blocks {
		blocks = append(blocks, *b)
	}
	return blocks
}

// Founded returns the state of a new cluster.
func Founded(owner string, ca authority.Authority, now time.Time) (*State, error) {
	s := New()
	s.Owner, s.Authority = owner, ca
	return s, errors.Join(s.tree.Mkdir("/tmp", true, now), s.tree.Mkdir("/user/"+owner, true, now))
}

// Refound gives the cluster a new CA, which ends every certificate and ticket of the old one.
func (s *State) Refound(ca authority.Authority) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Authority, s.Pilots = ca, 0
	clear(s.Tickets)
}

// Founding returns what the cluster was founded with.
func (s *State) Founding() (owner string, ca authority.Authority) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.Owner, s.Authority
}

// ExpectedPilots is how many pilots the last leader had.
func (s *State) ExpectedPilots() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.Pilots
}

// Setting returns a setting, and whether it has been set.
func (s *State) Setting(key string) (string, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	value, ok := s.Settings[key]
	return value, ok
}

// Set changes a setting.
type Set struct{ Key, Value string }
