package condor_test

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/condor"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/batch"
)

var update = flag.Bool("update", false, "rewrite the expected submit file")

func pilots() batch.Pilots {
	return batch.Pilots{Cluster: "hog-0123456789ab",
		System: api.Condor, Arch: "amd64", Cores: 2, Disk: 10 << 30,
		Sites: []string{"UCSDT2", "FNAL"}, Avoid: []string{`a "$(b)"`}, Project: "Physics", Image: "docker://rockylinux:9",
		Lines: []string{`+JobDurationCategory = "Long"`}}
}

func TestTheSubmitFile(t *testing.T) {
	const expected = "testdata/hog.sub"
	script, err := condor.Script(pilots(), 20)
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile(expected, script.Content, 0o644))
	}
	want, err := os.ReadFile(expected)
	require.NoError(t, err)
	require.Equal(t, string(want), string(script.Content))
}

func TestWhatASubmitFileCannotSayIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*batch.Pilots){
		"hardly any memory":       func(p *batch.Pilots) { p.Memory = 100 },
		"a backslash in a site":   func(p *batch.Pilots) { p.Sites = []string{`a\`} },
		"a match-time macro":      func(p *batch.Pilots) { p.Avoid = []string{"$$(Name)"} },
		"a line end in a project": func(p *batch.Pilots) { p.Project = "a\n" },
		"two lines in one":        func(p *batch.Pilots) { p.Lines = []string{"a = 1\nqueue"} },
		"a line that goes on":     func(p *batch.Pilots) { p.Lines = []string{`a = 1 \ `} },
		"a queue statement":       func(p *batch.Pilots) { p.Lines = []string{"queue 5"} },
		"hidden jobs":             func(p *batch.Pilots) { p.Lines = []string{"Max_Idle=5"} },
		"an option of Slurm's":    func(p *batch.Pilots) { p.Partition = "long" },
		"an unknown processor":    func(p *batch.Pilots) { p.Arch = "vax" },
	} {
		spoilt := pilots()
		spoil(&spoilt)
		_, err := condor.Script(spoilt, 1)
		require.Error(t, err, name)
	}
}
