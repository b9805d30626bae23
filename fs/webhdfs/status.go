package webhdfs

import (
	"cmp"
	"errors"
	"net/url"
	"slices"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
)

const noQuota = -1

type fileStatus struct {
	PathSuffix       string `json:"pathSuffix"`
	Type             string `json:"type"`
	Length           int64  `json:"length"`
	FileID           uint64 `json:"fileId"`
	Owner            string `json:"owner"`
	Group            string `json:"group"`
	Permission       string `json:"permission"`
	AccessTime       int64  `json:"accessTime"`
	ModificationTime int64  `json:"modificationTime"`
	BlockSize        int64  `json:"blockSize"`
	Replication      int    `json:"replication"`
}

type fileStatuses struct {
	FileStatus []fileStatus
}

func (r *request) describe(info hogfs.Info, suffix string) fileStatus {
	kind, modified := "FILE", max(0, info.Modified.UnixMilli())
	if info.Dir {
		kind = "DIRECTORY"
	}
	return fileStatus{
		PathSuffix: suffix, Type: kind, Length: info.Size, FileID: info.ID,
		Owner: r.Owner, Group: volume.Group, Permission: volume.OctalMode(info.Mode),
		AccessTime: modified, ModificationTime: modified, BlockSize: info.Storage.BlockSize, Replication: info.Storage.Replication,
	}
}

// reading words the error of a read as HDFS does. Clients look for "does not exist".
func (r *request) reading(err error) error {
	switch {
	case volume.Missing(err):
		return api.Errorf(api.NotFound, "File does not exist: %s", r.path)
	case errors.Is(err, api.IsDir):
		return api.Errorf(api.NotFound, "Path is not a file: %s", r.path)
	}
	return err
}

func (r *request) info() (hogfs.Info, error) {
	info, err := r.Files.Info(r.ctx, r.path)
	return info, r.reading(err)
}

func (r *request) fileInfo() (hogfs.Info, error) {
	info, err := r.info()
	if info.Dir {
		err = r.reading(api.IsDir)
	}
	return info, err
}

func (r *request) status() error {
	info, err := r.info()
	if err != nil {
		return err
	}
	return r.reply("FileStatus", r.describe(info, ""))
}

// entries lists a directory from after a name, or a file by itself.
func (r *request) entries(after string) (fileStatuses, error) {
	infos, err := r.Files.List(r.ctx, r.path)
	if errors.Is(err, api.NotDir) {
		info, err := r.info()
		return fileStatuses{[]fileStatus{r.describe(info, "")}}, err
	}
	statuses := make([]fileStatus, 0, len(infos))
	for _, info := range slices.DeleteFunc(infos, func(info hogfs.Info) bool { return info.Name <= after }) {
		statuses = append(statuses, r.describe(info, info.Name))
	}
	return fileStatuses{statuses}, r.reading(err)
}

func (r *request) list() error {
	statuses, err := r.entries("")
	if err != nil {
		return err
	}
	return r.reply("FileStatuses", statuses)
}

// listBatch gives all the rest of a directory as one batch.
func (r *request) listBatch() error {
	statuses, err := r.entries(r.params["startafter"])
	if err != nil {
		return err
	}
	return r.reply("DirectoryListing", struct {
		Partial   map[string]fileStatuses `json:"partialListing"`
		Remaining int                     `json:"remainingEntries"`
	}{Partial: map[string]fileStatuses{"FileStatuses": statuses}})
}

func (r *request) summarize() error {
	s, err := r.Files.Summarize(r.ctx, r.path)
	if err != nil {
		return r.reading(err)
	}
	return r.reply("ContentSummary", map[string]int64{
		"directoryCount": s.Dirs, "fileCount": s.Files, "length": s.Bytes, "spaceConsumed": s.Replicated, "quota": noQuota, "spaceQuota": noQuota,
	})
}

func (r *request) quotaUsage() error {
	s, err := r.Files.Summarize(r.ctx, r.path)
	if err != nil {
		return r.reading(err)
	}
	return r.reply("QuotaUsage", map[string]int64{
		"fileAndDirectoryCount": s.Dirs + s.Files, "spaceConsumed": s.Replicated, "quota": noQuota, "spaceQuota": noQuota,
	})
}

func (r *request) space() error {
	space, err := r.Files.Space(r.ctx, r.path)
	if err != nil {
		return err
	}
	return r.reply("FsStatus", map[string]int64{"capacity": space.Size, "used": space.Used, "remaining": space.Free})
}

type blockLocation struct {
	Offset        int64    `json:"offset"`
	Length        int64    `json:"length"`
	Corrupt       bool     `json:"corrupt"`
	Names         []string `json:"names"`
	Hosts         []string `json:"hosts"`
	TopologyPaths []string `json:"topologyPaths"`
	CachedHosts   []string `json:"cachedHosts"`
	StorageTypes  []string `json:"storageTypes"`
}

// blockLocations cuts a file at its block size. To a client every block is here, since that is how it reads them.
func (r *request) blockLocations() error {
	info, err := r.fileInfo()
	offset, length := r.span(info.Size)
	if err = cmp.Or(r.bad, err); err != nil {
		return err
	}
	here, step, locations := url.URL{Host: r.http.Host}, info.Storage.BlockSize, []blockLocation{}
	for at := offset - offset%step; length > 0 && at < offset+length; at += step {
		locations = append(locations, blockLocation{
			Offset: at, Length: min(step, info.Size-at), Names: []string{here.Host}, Hosts: []string{here.Hostname()},
			TopologyPaths: []string{"/default-rack/" + here.Host}, CachedHosts: []string{}, StorageTypes: []string{"DISK"},
		})
	}
	return r.reply("BlockLocations", map[string][]blockLocation{"BlockLocation": locations})
}

func (r *request) home() error { return r.reply("Path", "/user/"+r.Owner) }

// token answers as a cluster without Kerberos does: there are no tokens.
func (r *request) token() error { return r.reply[*struct{}]("Token", nil) }

// checkAccess passes whatever exists, since modes are not enforced.
func (r *request) checkAccess() error {
	_, err := r.info()
	return err
}
