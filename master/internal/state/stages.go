package state

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/tidwall/btree/v2"

	"github.com/hog-grid/hog/internal/api"
)

// A Part is one task's share of a stage's output, once its blocks are safe.
type Part struct {
	Index    int
	Serial   uint64 // of the attempt that wrote it
	Blocks   []api.Block
	Layout   api.Layout
	Digest   uint64 // of the map outputs that its reducer read
	Counters api.Counters
}

// Parts returns the committed parts of a job's current stage.
func (s *State) Parts(id api.JobID) []Part {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if parts := s.parts[id]; parts != nil {
		return slices.Collect(parts.Values())
	}
	return nil
}

// inPhase returns a copy of a job's record, unless the job has moved on. That stops whatever comes late.
func (s *State) inPhase(phase api.PhaseID) (Job, error) {
	job := s.jobs[phase.Job]
	if job == nil || job.State != api.JobRunning || job.Round != phase.Round {
		return Job{}, movedOn(phase)
	}
	return *job, nil
}

func movedOn(phase api.PhaseID) error { return api.Errorf(api.Invalid, "%s has moved on", phase.Job) }

// startStage puts a job at the start of a stage, and lets go of the parts of the one that it was in.
func (s *State) startStage(job Job, stage int) {
	job.Round, job.Stage, job.Splits, job.Bounds = job.Round+1, stage, nil, nil
	job.Counted, job.Shelf = false, nil
	s.put(job)
	for part := range s.parts[job.ID].Values() {
		s.release(part.Blocks)
	}
	s.parts[job.ID] = new(btree.Map[int, Part])
}

// PlanStage fixes a stage's tasks.
type PlanStage struct {
	Phase   api.PhaseID
	Splits  []api.Split
	Reduces int
}

func (c *PlanStage) apply(s *State) error {
	job, err := s.inPhase(c.Phase)
	if err == nil {
		job.Round, job.Splits, job.Maps, job.Reduces = job.Round+1, c.Splits, len(c.Splits), c.Reduces
		s.put(job)
	}
	return err
}

// SetLines gives a stage its splits again, each with its first line.
type SetLines struct {
	Phase  api.PhaseID
	Splits []api.Split
}

func (c *SetLines) apply(s *State) error {
	job, err := s.inPhase(c.Phase)
	if err == nil {
		job.Round, job.Splits, job.Counted = job.Round+1, c.Splits, true
		s.put(job)
	}
	return err
}

// SetBounds fixes the ranges of a sorted stage's parts.
type SetBounds struct {
	Phase  api.PhaseID
	Bounds [][]byte
}

func (c *SetBounds) apply(s *State) error {
	job, err := s.inPhase(c.Phase)
	if err == nil {
		job.Round, job.Bounds = job.Round+1, c.Bounds
		s.put(job)
	}
	return err
}

// CommitPart records parts, each in place of any earlier one of its index.
type CommitPart struct {
	Phase api.PhaseID
	Part  Part
	More  []Part `cbor:",omitempty"`
}

func (c *CommitPart) apply(s *State) error {
	job, err := s.inPhase(c.Phase)
	if err != nil {
		return err
	}
	for _, part := range append([]Part{c.Part}, c.More...) {
		s.retain(part.Blocks, job.Spec.Storage)
		old, _ := s.parts[job.ID].Set(part.Index, part)
		s.release(old.Blocks)
	}
	return nil
}

// FinishStage turns a stage's parts into the next one's input, or into the job's output.
type FinishStage struct {
	Phase    api.PhaseID
	Counters api.Counters // those that no part has
	Failed   []api.Block  `cbor:",omitempty"` // the output's list of the inputs that were left out
}

func (c *FinishStage) apply(s *State, now time.Time) error {
	job, err := s.inPhase(c.Phase)
	if err != nil {
		return err
	}
	parts := slices.Collect(s.parts[job.ID].Values())
	before, counters := job, api.Counters{}
	counters.Add(job.Counters)
	counters.Add(c.Counters)
	job.Counters, job.Carried = counters, nil
	for _, part := range parts {
		counters.Add(part.Counters)
	}
	switch err = checkParts(job, parts); {
	case err != nil:
	case !job.LastStage():
		for _, part := range parts {
			job.Carried = append(job.Carried, api.Input{
				Path: job.Spec.Stages[job.Stage].Name + "/" + api.PartName(part.Index, len(parts)),
				Size: api.TotalSize(part.Blocks), Blocks: part.Blocks, Storage: job.Spec.Storage,
			})
		}
		s.startStage(job, job.Stage+1)
	case job.Spec.Output.InS3():
		if err = job.recordWinners(parts); err == nil {
			s.startStage(job, job.Stage+1)
		}
	case job.Spec.Output.InPlace():
		for _, part := range parts {
			job.Winners = append(job.Winners, part.Serial)
		}
		s.startStage(job, job.Stage+1)
	default:
		err = s.publish(job, parts, c.Failed, now)
	}
	if err != nil {
		s.end(before, api.JobFailed, err.Error(), now)
	}
	return nil
}

// checkParts is the last line of defence for a whole and right output. The scheduler never gives it cause.
func checkParts(job Job, parts []Part) error {
	count := job.Reduces
	if count == 0 {
		count = job.Maps
	}
	if len(parts) != count {
		return fmt.Errorf("a fault in hog: %d of %d parts were committed", len(parts), count)
	}
	for _, part := range parts {
		if part.Digest != parts[0].Digest {
			return fmt.Errorf("a fault in hog: reducers 0 and %d read different map outputs", part.Index)
		}
	}
	return nil
}

func (s *State) publish(job Job, parts []Part, failed []api.Block, now time.Time) error {
	dir := job.Spec.Output.Path
	files := []api.NewFile{{Path: dir, Dir: true}, {Path: path.Join(dir, api.SuccessName)}}
	err := visitFiles(parts, func(_ Part, file api.NewFile) {
		if parent := path.Dir(file.Path); parent != "." {
			files = append(files, api.NewFile{Path: path.Join(dir, parent), Dir: true})
		}
		files = append(files, api.NewFile{Path: path.Join(dir, file.Path), Blocks: file.Blocks})
	})
	if len(failed) > 0 {
		files = append(files, api.NewFile{Path: path.Join(dir, api.FailedName), Blocks: failed})
	}
	if err == nil {
		err = (&CreateFiles{Storage: job.Spec.Storage, Files: files}).create(s, job.ID, now)
	}
	if err == nil {
		s.end(job, api.JobSucceeded, "", now)
	}
	return err
}

// visitFiles visits each file of a stage's output, by its name in there.
func visitFiles(parts []Part, visit func(Part, api.NewFile)) error {
	taken := map[string]bool{}
	for _, part := range parts {
		files, err := part.Layout.Files(part.Index, len(parts), part.Blocks)
		if err != nil {
			return err
		}
		for _, file := range files {
			if taken[file.Path] {
				return api.TwoWriters(file.Path)
			}
			taken[file.Path] = true
			visit(part, file)
		}
	}
	return nil
}

// Rewind starts a chain again from its input, after the loss of what one stage had passed to the next.
type Rewind struct{ Phase api.PhaseID }

func (c *Rewind) apply(s *State) error {
	job, err := s.inPhase(c.Phase)
	if err == nil {
		job.Carried, job.Counters, job.Failed, job.FailedInputs = nil, nil, nil, 0
		s.startStage(job, 0)
	}
	return err
}
