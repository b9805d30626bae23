package e2e_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/e2e/internal/rig"
)

const module = "github.com/hog-grid/hog/"

// bands has the top folders, from the ground up.
var bands = [][]string{{"internal"}, {"mr"}, {"fs", "condor", "sitemap"}, {"master", "pilot"}, {"cmd", "e2e", "examples"}}

func top(pkg string) string {
	folder, _, _ := strings.Cut(pkg, "/")
	return folder
}

func band(t *testing.T, pkg string) int {
	i := slices.IndexFunc(bands, func(folders []string) bool { return slices.Contains(folders, top(pkg)) })
	require.GreaterOrEqual(t, i, 0, "%s is in no band", pkg)
	return i
}

// listed returns a list field of `go list` for each of our packages.
func listed(t *testing.T, field string) map[string][]string {
	cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...")
	cmd.Dir = rig.Root()
	packages := map[string][]string{}
	for line := range strings.Lines(rig.Start(t, cmd).OK()) {
		fields := strings.Fields(line)
		packages[strings.TrimPrefix(fields[0], module)] = fields[1:]
	}
	require.Contains(t, packages, "mr")
	return packages
}

func TestImportsStayInTheirBands(t *testing.T) {
	for pkg, imports := range listed(t, "Imports") {
		for _, path := range imports {
			other, ours := strings.CutPrefix(path, module)
			if !ours {
				continue
			}
			assert.LessOrEqual(t, band(t, other), band(t, pkg), "%s imports %s", pkg, other)
			if band(t, other) == band(t, "master") && band(t, pkg) == band(t, "master") {
				assert.Equal(t, top(pkg), top(other), "%s imports %s", pkg, other)
			}
			if slices.Contains([]string{"mr/jobs", "mr/streaming", "mr/each", "mr/internal/program"}, pkg) || top(pkg) == "examples" {
				// The rest are helpers that give no way into the engine.
				assert.Contains(t, []string{"mr", "fs", "mr/internal/program", "mr/internal/tempdir", "internal/lack"}, other, "%s must use the public API alone", pkg)
			}
		}
	}
}

func TestJobsDoNotReachTheNetwork(t *testing.T) {
	for pkg, dependencies := range listed(t, "Deps") {
		if top(pkg) == "mr" {
			assert.NotContains(t, dependencies, "net", pkg)
		}
	}
}

func TestPurePackagesTouchNothing(t *testing.T) {
	imports := listed(t, "Imports")
	for _, pkg := range []string{"namespace", "placement", "sched", "scale"} {
		require.NotEmpty(t, imports["master/internal/"+pkg])
		for _, impure := range []string{"os", "net", "sync", "context", "crypto/rand"} {
			assert.NotContains(t, imports["master/internal/"+pkg], impure, pkg)
		}
	}
}
