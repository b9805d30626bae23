package state

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/btree/v2"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/master/internal/namespace"
)

// jobsKept is how many jobs that have ended are remembered: so many with work that is kept, and so many without.
const jobsKept = 1000

// A Job is a job's record. It is replaced, never changed, so it may be read without a lock.
type Job struct {
	ID               api.JobID
	Lease            api.LeaseID // which its parts are written under
	Spec             api.JobSpec
	State            api.JobState
	Error            string
	Submitted, Ended time.Time
	Counters         api.Counters
	Maps, Reduces    int // of the latest stage that was planned
	MapsDone         int `cbor:",omitempty"` // when a stage with reducers ended early

	// Kept is set for a job that has ended early, for as long as it can be resumed.
	Kept         bool          `cbor:",omitempty"`
	Failed       []FailedInput `cbor:",omitempty"`
	FailedInputs int           `cbor:",omitempty"` // of which some piece has been left out

	// The job pins the blocks of these until it ends. If it is kept, it lets go of its Inputs alone.
	Program     *api.Input
	Attachments []api.Attachment
	Inputs      []api.Input
	Carried     []api.Input // the parts of the stage before this one

	Round   int
	Stage   int // past the last one while an output in place is being published
	Splits  []api.Split
	Bounds  [][]byte
	Counted bool     `cbor:",omitempty"` // the splits know their lines
	Shelf   *Shelf   `cbor:",omitempty"`
	Winners []uint64 // of the parts to be published

	Store *Tenancy `cbor:",omitempty"`
}

// Phase names what the job is doing now.
func (j *Job) Phase() api.PhaseID { return api.PhaseID{Job: j.ID, Round: j.Round} }

// StageInputs returns what the current stage reads.
func (j *Job) StageInputs() []api.Input {
	if j.Stage == 0 {
		return j.Inputs
	}
	return j.Carried
}

// LastStage reports whether the current stage writes the job's output.
func (j *Job) LastStage() bool { return j.Stage >= len(j.Spec.Stages)-1 }

func (j *Job) pinned() []api.Input {
	pinned := slices.Clone(j.Carried)
	if !j.Kept {
		pinned = append(pinned, j.Inputs...)
	}
	if j.Program != nil {
		pinned = append(pinned, *j.Program)
	}
	for _, attachment := range j.Attachments {
		pinned = append(pinned, attachment.File)
	}
	return pinned
}

// put stores a job's new record.
func (s *State) put(job Job) {
	for _, input := range job.pinned() {
		s.retain(input.Blocks, input.Storage)
	}
	if old := s.jobs[job.ID]; old != nil {
		for _, input := range old.pinned() {
			s.release(input.Blocks)
		}
	}
	s.jobs[job.ID] = &job
	s.effects.Job = job.ID
}

// Job returns a job's record.
func (s *State) Job(id api.JobID) (*Job, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.job(id)
}

func (s *State) job(id api.JobID) (*Job, error) {
	if job := s.jobs[id]; job != nil {
		return job, nil
	}
	return nil, api.Errorf(api.NotFound, "there is no job %q; `hog job list` shows those that there are", id)
}

// Jobs returns every job, oldest first.
func (s *State) Jobs() []*Job {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.SortedFunc(maps.Values(s.jobs), func(a, b *Job) int { return cmp.Compare(a.Lease, b.Lease) })
}

// Submit starts a job. It looks up the inputs that are files of the cluster, and pins their blocks.
type Submit struct {
	ID          api.JobID `cbor:",omitempty"` // for an embedded job, whose state knows of no other
	Spec        api.JobSpec
	Program     *api.Input
	Attachments []api.Attachment
	Inputs      []api.Input
	Account     *api.S3Account `cbor:",omitempty"`
}

func (c *Submit) apply(s *State, now time.Time, reply *Reply) error {
	if err := s.checkOutput(c.Spec.Output); err != nil {
		return err
	}
	job := Job{Spec: c.Spec, State: api.JobRunning, Submitted: now, Inputs: slices.Clone(c.Inputs), Attachments: slices.Clone(c.Attachments)}
	for i := range job.Inputs {
		if err := s.resolve(&job.Inputs[i]); err != nil {
			return err
		}
	}
	for i := range job.Attachments {
		if err := s.resolve(&job.Attachments[i].File); err != nil {
			return err
		}
	}
	if c.Program != nil {
		job.Program = new(*c.Program)
		if err := s.resolve(job.Program); err != nil {
			return err
		}
	}
	if c.Account != nil {
		job.Store = &Tenancy{Account: *c.Account}
	}
	s.LastJob++
	job.ID = cmp.Or(c.ID, api.JobID(fmt.Sprint("job-", s.LastJob)))
	job.Lease, reply.Job = s.openLease(job.ID), job.ID
	s.parts[job.ID] = new(btree.Map[int, Part])
	s.put(job)
	return nil
}

func (s *State) checkOutput(output api.Output) error {
	for _, job := range s.running() {
		other := job.Spec.Output
		if other.InPlace() == output.InPlace() && (namespace.Within(output.Path, other.Path) || namespace.Within(other.Path, output.Path)) {
			return reserved(job)
		}
	}
	if output.InPlace() {
		return nil
	}
	switch _, err := s.tree.Lookup(output.Path); {
	case err == nil:
		return api.Errorf(api.Exists, "the output %s already exists", output.Path)
	case errors.Is(err, api.NotFound):
		return nil
	default:
		return err
	}
}

func (s *State) resolve(input *api.Input) error {
	switch {
	case input.InPlace:
		input.Blocks = nil
		return nil
	case input.Staged:
		input.Size = api.TotalSize(input.Blocks)
		return s.checkLeased(input.Blocks)
	}
	e, err := s.tree.Lookup(input.Path)
	if err == nil && e.Dir != 0 {
		err = api.Errorf(api.IsDir, "the input %s is a directory", input.Path)
	}
	input.Blocks, input.Storage, input.Size = e.Blocks, e.Storage, api.TotalSize(e.Blocks)
	return err
}

// EndJob ends a running job.
type EndJob struct {
	ID    api.JobID
	State api.JobState
	Error string
	// MapsDone is for a stage with reducers, whose maps commit no parts.
	MapsDone int `cbor:",omitempty"`
}

func (c *EndJob) apply(s *State, now time.Time) error {
	job, err := s.job(c.ID)
	if err != nil {
		return err
	}
	if job.State != api.JobRunning {
		return api.Errorf(api.Invalid, "%s has already ended: it %s", job.ID, map[api.JobState]string{
			api.JobSucceeded: "succeeded", api.JobFailed: "failed", api.JobKilled: "was killed",
		}[job.State])
	}
	ended := *job
	ended.MapsDone = c.MapsDone
	s.end(ended, c.State, c.Error, now)
	return nil
}

func (s *State) end(job Job, state api.JobState, reason string, now time.Time) {
	job.State, job.Error, job.Ended = state, reason, now
	s.closeLease(job.Lease)
	s.Ended = append(s.Ended, job.ID)
	if state != api.JobSucceeded && job.Spec.KeepFor > 0 {
		job.Kept, job.Shelf, job.Round = true, &Shelf{Round: job.Round}, job.Round+1
		job.vacate()
		s.put(job)
		s.kept[job.ID] = s.parts[job.ID]
		delete(s.parts, job.ID)
	} else {
		s.dropWork(job)
	}
	s.forgetOldest(job.Kept)
}

// dropWork lets go of all that a job which has ended still holds.
func (s *State) dropWork(job Job) {
	if job.Kept {
		s.parts[job.ID] = s.kept[job.ID]
		delete(s.kept, job.ID)
	}
	job.Failed = slices.Clone(job.Failed[:min(len(job.Failed), FailedShown)])
	job.Kept, job.Program, job.Attachments, job.Inputs, job.Carried, job.Winners = false, nil, nil, nil, nil, nil
	job.vacate()
	s.startStage(job, min(job.Stage, len(job.Spec.Stages)-1))
	delete(s.parts, job.ID)
}

// forgetOldest keeps the jobs that have ended, with work that is kept or without, to their number.
func (s *State) forgetOldest(kept bool) {
	alike := 0
	for _, id := range slices.Backward(s.Ended) {
		if s.jobs[id].Kept != kept {
			continue
		}
		// Only the record of one that has objects can lead to their removal.
		if alike++; alike > jobsKept && s.jobs[id].Store == nil {
			s.forget(id)
		}
	}
}

func (s *State) forget(id api.JobID) {
	if job := s.jobs[id]; job.Kept {
		current := s.effects.Job
		s.dropWork(*job)
		s.effects.Job = cmp.Or(current, id)
	}
	delete(s.jobs, id)
	s.unlist(id)
}

func (s *State) unlist(id api.JobID) {
	s.Ended = slices.DeleteFunc(slices.Clone(s.Ended), func(other api.JobID) bool { return other == id })
}

func (s *State) removeJob(id api.JobID) error {
	job, err := s.job(id)
	if err != nil {
		return err
	}
	if job.State == api.JobRunning {
		return api.Errorf(api.Invalid, "%s is still running; `hog job kill %[1]s` ends it", id)
	}
	s.forget(id)
	return nil
}
