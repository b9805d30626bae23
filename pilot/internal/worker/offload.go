package worker

import (
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/blockfile"
	"github.com/hog-grid/hog/internal/client"
)

// The leader's orders to drop come by the session, and may be behind its answer.
const dropPatience, dropPause = 5 * time.Second, 10 * time.Millisecond

// takeRoom is takeDisk for a task, which first makes way by sending off the blocks of output that it has finished.
func (e *execution) takeRoom(bytes int64) error {
	full := e.takeDisk(bytes)
	if full == nil || len(e.files) < 2 && len(e.offloaded) == 0 {
		return full
	}
	switch freed, err := e.offload(); {
	case errors.Is(err, api.Lost), errors.Is(err, api.NotFound):
		return api.Errorf(api.Unavailable, "its output could not be sent off: %v", err)
	case err != nil || !freed:
		return cmp.Or(err, full)
	}
	for waited := time.Duration(0); full != nil && waited < dropPatience && client.Sleep(e.ctx, dropPause) == nil; waited += dropPause {
		full = e.takeDisk(bytes)
	}
	return full
}

// offload makes blocks of all files but the one that is being written.
func (e *execution) offload() (freed bool, _ error) {
	first := len(e.offloaded)
	for ; len(e.files) > 1; e.files = e.files[1:] {
		block, size, err := describeDraft(e.files[0])
		block.ID = e.newBlockID()
		if err == nil {
			err = e.Store.Adopt(e.files[0], api.Held{ID: block.ID, Size: block.Size})
		}
		if err != nil {
			return false, err
		}
		e.offloaded, e.room = append(e.offloaded, block), e.room-size
		e.Dir.Quota.Adjust(-size) // the store counts it now
	}
	return e.Leader.Call(e.ctx, api.Offload, api.OffloadRequest{Phase: e.task.Attempt.Phase, Blocks: e.offloaded[first:]})
}

func (e *execution) newBlockID() api.BlockID {
	return api.BlockID{Lease: e.task.Lease, Serial: rand.Uint64()}
}

func describeDraft(path string) (block api.Block, size int64, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return block, 0, err
	}
	defer file.Close()
	if size, err = file.Seek(0, io.SeekEnd); err == nil {
		block, err = blockfile.Describe(file, size)
	}
	return block, size, err
}
