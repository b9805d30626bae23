package master

import (
	"cmp"
	"slices"

	"github.com/hog-grid/hog/internal/api"
)

// locatedAtOnce is how many blocks of an input a pilot is told of at a time.
const locatedAtOnce = 64

// blocksFrom returns an input's blocks from the one that holds offset, and the offset of that block.
func (job *activeJob) blocksFrom(input int, offset int64) ([]api.Block, int64) {
	blocks := job.StageInputs()[input].Blocks
	if offset == 0 || len(blocks) == 0 {
		return blocks, 0
	}
	if job.ends[input] == nil {
		var end int64
		for _, b := range blocks {
			end += b.Size
			job.ends[input] = append(job.ends[input], end)
		}
	}
	ends := job.ends[input]
	i, _ := slices.BinarySearch(ends, offset+1)
	if i == 0 {
		return blocks, 0
	}
	return blocks[i:], ends[i-1]
}

// describeTask returns all that a pilot needs for an attempt.
func (l *leader) describeTask(attempt api.AttemptID, pilot api.NodeID) *api.Task {
	job := l.jobs[attempt.Phase.Job]
	task := &api.Task{
		Attempt: attempt, Name: job.Spec.Name, Params: job.Spec.Params, Stage: job.Stage, Maps: job.Maps, Reduces: job.Reduces,
		Embedded: l.embedded, Timeout: cmp.Or(job.Spec.Timeout, l.settings.taskTimeout),
		Lease: job.Lease, BlockSize: job.Spec.Storage.BlockSize, Winners: job.Winners,
		Cores: max(1, job.Spec.Need.Cores), Env: job.Spec.Env, RecordLines: job.recordLines(),
	}
	if attempt.Kind == api.PublishTask {
		task.Failed = failedList(job.Job)
	}
	if job.LastStage() {
		task.Output = job.Spec.Output
	}
	if job.Program != nil {
		task.Program = &api.TaskInput{File: withoutBlocks(*job.Program), Blocks: l.located(job.Program.Blocks, 0, pilot)}
	}
	for _, attachment := range job.Attachments {
		blocks := l.located(attachment.File.Blocks, 0, pilot)
		attachment.File = withoutBlocks(attachment.File)
		task.Attachments = append(task.Attachments, api.TaskAttachment{Attachment: attachment, Blocks: blocks})
	}
	if attempt.Kind == api.ReduceTask {
		return task
	}
	task.Bounds = job.Bounds
	for _, piece := range job.piecesLeft(attempt.Index) {
		// The second block has the end of the last line.
		blocks, offset := job.blocksFrom(piece.Input, piece.Offset)
		task.Inputs = append(task.Inputs, api.TaskInput{
			Piece: piece, File: withoutBlocks(job.StageInputs()[piece.Input]), Blocks: l.located(blocks[:min(len(blocks), 2)], offset, pilot),
		})
	}
	return task
}

func withoutBlocks(input api.Input) api.Input {
	input.Blocks, input.Splits = nil, nil
	return input
}

func (l *leader) locateInput(c call, request api.InputRequest) (located []api.Located, err error) {
	err = l.view(func() error {
		job := l.jobs[request.Phase.Job]
		if job == nil || job.Phase() != request.Phase || request.Input < 0 || request.Input >= len(job.StageInputs()) {
			return api.Errorf(api.NotFound, "%s has no such input now", request.Phase.Job)
		}
		blocks, offset := job.blocksFrom(request.Input, request.Offset)
		located = l.located(blocks[:min(len(blocks), locatedAtOnce)], offset, c.ID)
		return nil
	})
	return located, err
}
