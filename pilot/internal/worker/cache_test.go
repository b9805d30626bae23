package worker

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/pilot/internal/scratch"
)

func TestCopiesOutliveTheirJobsUntilTheRoomIsNeeded(t *testing.T) {
	const disk = 10 << 20
	dir, err := scratch.Create(t.TempDir(), disk)
	require.NoError(t, err)
	defer dir.Close()
	w := &Worker{Dir: dir}
	use := func(digest string, keep bool) (string, *job) {
		source := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(source, make([]byte, 2<<20), 0o644))
		info, err := os.Stat(source)
		require.NoError(t, err)
		j, file := &job{ctx: t.Context()}, api.Input{Path: source, InPlace: true, Size: info.Size(), Modified: info.ModTime()}
		path, err := w.localCopy(t.Context(), j, api.TaskAttachment{Attachment: api.Attachment{Digest: digest, File: file}}, keep)
		require.NoError(t, err)
		return path, j
	}

	program, j := use("program", false)
	w.releaseCopies(j)
	require.NoFileExists(t, program)

	first, j := use("a", true)
	w.releaseCopies(j)
	again, j := use("a", true)
	require.Equal(t, first, again)
	require.ErrorIs(t, w.takeDisk(disk), api.NoSpace)
	require.FileExists(t, first, "a job is using it")
	w.releaseCopies(j)

	second, j := use("b", true)
	w.releaseCopies(j)
	require.NoFileExists(t, first, "two are more than the cache's share")
	require.FileExists(t, second)
	require.NoError(t, w.takeDisk(disk))
	require.NoFileExists(t, second)
}
