package master

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/hog-grid/hog/fs/blocks"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/blockfile"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/disk"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/master/internal/namespace"
	"github.com/hog-grid/hog/master/internal/state"
)

// A backup is a directory with a snapshot of the state, and a block store with every block that has a home copy.
const backupFile = "hog-snapshot"

func (s *server) sendSnapshot(context.Context, mesh.Caller, api.None) (api.None, mesh.Download, error) {
	var data bytes.Buffer
	_, err := s.verifiedLeader()
	if err == nil {
		err = s.state.Snapshot().Write(&data)
	}
	return api.None{}, mesh.Download{Size: int64(data.Len()), Send: func(w io.Writer) error {
		_, err := data.WriteTo(w)
		return err
	}}, err
}

// A BackupSummary counts the bytes that a backup has, and those that it leaves out because they are grid-only.
type BackupSummary struct {
	Saved, GridOnly int64
	// Incomplete has the files of which some block was lost or damaged. All else has been copied.
	Incomplete []string
	lost       map[api.BlockID]bool
}

func openBlocks(dir string) (*blocks.Store, error) {
	quota, err := disk.NewQuota(dir, 0, 0)
	if err != nil {
		return nil, err
	}
	return blocks.OpenStore(filepath.Join(dir, blocksDir), quota, true)
}

// Backup copies a running cluster to dir. If dir has an earlier backup, only what is new is copied, and the
// earlier one stays whole until this one is.
func Backup(ctx context.Context, c *client.Client, dir string) (BackupSummary, error) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); name != backupFile && name != blocksDir && !strings.HasPrefix(name, "."+backupFile) {
			return BackupSummary{}, fmt.Errorf("%s holds %s, which is no part of a backup: name an empty directory", dir, name)
		}
	}
	if err := cmp.Or(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return BackupSummary{}, err
	}
	store, err := openBlocks(dir)
	if err != nil {
		return BackupSummary{}, err
	}
	// A file may be removed while its blocks are being copied. A later snapshot then no longer has them.
	for missed := map[api.BlockID]bool{}; ; {
		known := len(missed)
		st, err := fetchState(ctx, c)
		if err == nil {
			err = checkSameCluster(dir, st)
		}
		if err != nil {
			return BackupSummary{}, err
		}
		summary, err := copyBlocks(st, store, func(b api.Block) (io.ReadCloser, error) {
			return blocks.Read(ctx, c, api.Located{Block: b}, 0, b.Size), nil
		})
		if maps.Copy(missed, summary.lost); err == nil && len(missed) > known {
			continue
		}
		if err == nil {
			err = finishBackup(ctx, dir, st, store)
		}
		return summary, err
	}
}

func fetchState(ctx context.Context, c *client.Client) (*state.State, error) {
	_, data, err := c.Stream(ctx, api.Backup, api.None{})
	if err != nil {
		return nil, err
	}
	defer data.Close()
	st := state.New()
	return st, st.Restore(data)
}

func readBackup(dir string) (*state.State, error) {
	file, err := os.Open(filepath.Join(dir, backupFile))
	if err != nil {
		return nil, fmt.Errorf("%s holds no finished backup: %w", dir, err)
	}
	defer file.Close()
	st := state.New()
	return st, st.Restore(file)
}

func checkSameCluster(dir string, st *state.State) error {
	earlier, err := readBackup(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_, was := earlier.Founding()
	if _, is := st.Founding(); !bytes.Equal(was.Certificate, is.Certificate) {
		return fmt.Errorf("%s holds the backup of another cluster", dir)
	}
	return nil
}

// copyBlocks puts the blocks that st keeps at home in store. It goes on past those that are lost.
func copyBlocks(st *state.State, store *blocks.Store, open func(api.Block) (io.ReadCloser, error)) (summary BackupSummary, _ error) {
	summary.lost = map[api.BlockID]bool{}
	loader, all := blocks.Loader{Store: store}, st.Blocks()
	// What was written together is packed together, since it is likely to be removed together.
	slices.SortFunc(all, func(a, b state.Block) int { return a.ID.Compare(b.ID) })
	for _, b := range all {
		if b.Storage.GridOnly {
			summary.GridOnly += b.Size
			continue
		}
		summary.Saved += b.Size
		if store.Verify(b.ID); store.Has(b.ID) {
			continue
		}
		data, err := open(b.Block)
		if err == nil {
			err = loader.Put(b.Block, data)
			data.Close()
		}
		if errors.Is(err, api.Lost) || errors.Is(err, blockfile.ErrDamaged) || errors.Is(err, os.ErrNotExist) {
			summary.lost[b.ID], summary.Saved = true, summary.Saved-b.Size
		} else if err != nil {
			return summary, fmt.Errorf("copying block %v: %w", b.ID, err)
		}
	}
	if err := loader.Flush(); err != nil {
		return summary, err
	}
	tree := st.Tree()
	root, err := tree.Lookup("/")
	tree.Walk("/", root, func(path string, e namespace.Entry) {
		if slices.ContainsFunc(e.Blocks, func(b api.Block) bool { return summary.lost[b.ID] }) {
			summary.Incomplete = append(summary.Incomplete, path)
		}
	})
	return summary, err
}

func finishBackup(ctx context.Context, dir string, st *state.State, store *blocks.Store) error {
	file, err := renameio.NewPendingFile(filepath.Join(dir, backupFile), renameio.WithTempDir(dir))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := st.Snapshot().Write(file); err != nil {
		return err
	}
	if err := cmp.Or(file.CloseAtomicallyReplace(), disk.SyncDir(dir)); err != nil {
		return err
	}
	for _, held := range store.List() {
		if _, standing := st.Block(held.ID); standing != state.Referenced {
			store.Drop(held.ID)
		}
	}
	store.Repack(ctx)
	return nil
}
