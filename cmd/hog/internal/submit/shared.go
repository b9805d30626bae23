package submit

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
)

// sharedDirs are the local directories that every pilot mounts too, as they are named and with their links followed.
type sharedDirs struct{ named, real []string }

// sharedDirs asks the cluster for them, if they can matter to p.
func (s Submitter) sharedDirs(ctx context.Context, p volume.Path) (dirs sharedDirs, _ error) {
	if p.Place != volume.Local || s.Embedded {
		return dirs, nil
	}
	settings, err := s.Leader.Call(ctx, api.GetSettings, api.None{})
	if i := slices.IndexFunc(settings, func(s api.Setting) bool { return s.Key == api.SharedPathsSetting }); i >= 0 {
		dirs.named, err = api.ParseSharedPaths(settings[i].Value)
	}
	for _, dir := range dirs.named {
		dirs.real = append(dirs.real, followLinks(dir))
	}
	return dirs, err
}

// followLinks goes as far as a path exists.
func followLinks(name string) string {
	if real, err := filepath.EvalSymlinks(name); err == nil || name == "/" {
		return real
	}
	return filepath.Join(followLinks(filepath.Dir(name)), filepath.Base(name))
}

// place returns where a job is to take p to be.
func (d sharedDirs) place(p volume.Path) volume.Place {
	if within(p.Name, slices.Concat(d.named, d.real)) && within(followLinks(p.Name), d.real) {
		return volume.Shared
	}
	return p.Place
}

func within(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(name+"/", strings.TrimSuffix(dir, "/")+"/") })
}
