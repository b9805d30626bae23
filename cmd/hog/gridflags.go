package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/batch"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/internal/units"
)

func batchFlag() cli.Flag {
	return &cli.StringFlag{Name: "batch", Usage: "the `SYSTEM`: condor, slurm or ssh (default: the one in use, or condor)"}
}

func viaFlag() cli.Flag {
	return &cli.StringFlag{Name: "via", Usage: "have the master run the batch system's commands through `COMMAND`, such as 'ssh HOST'"}
}

func accessPoint(c *cli.Command) api.AccessPoint {
	return api.AccessPoint{System: api.BatchSystem(c.String("batch")), Via: c.String("via")}
}

// pilotSpecFlags are those that readPilotSpec reads. The actions of some only check them.
func pilotSpecFlags() []cli.Flag {
	trimmed := cli.StringConfig{TrimSpace: true}
	return []cli.Flag{
		batchFlag(),
		countFlag("cores", "ask for `N` cores a pilot (default: 1; over ssh, all)", 0, maxCores, new(int)),
		sizeFlag("memory", "ask for `SIZE` of memory a pilot (default: 2GiB; over ssh, half)", new(int64)),
		sizeFlag("disk", "use `SIZE` of disk a pilot (default: 4GiB under HTCondor, else what is free)", new(int64)),
		&cli.StringFlag{Name: "project", Usage: "charge the project or the account `NAME`"},
		&cli.StringSliceFlag{Name: "line", Usage: "add `TEXT` to the submit file, or as an #SBATCH line; may be repeated"},
		&cli.StringSliceFlag{Name: "site", Usage: "HTCondor: run only at the site `NAME`; may be repeated", Config: trimmed},
		&cli.StringSliceFlag{Name: "avoid-site", Usage: "HTCondor: never run at the site `NAME`; may be repeated", Config: trimmed},
		&cli.StringFlag{Name: "image", Usage: "HTCondor: run in the container `IMAGE`"},
		&cli.StringFlag{Name: "partition", Usage: "Slurm: submit to the partition `NAME`"},
		&cli.DurationFlag{Name: "time", Usage: "Slurm: ask for `TIME` a pilot, such as 12h", DefaultText: "the partition's"},
		&cli.StringFlag{Name: "scratch", Usage: "Slurm and ssh: have pilots work under `DIR`, on a local disk (default: the job's, or TMPDIR)"},
		portRangeFlag(new(mesh.PortRange)),
		&cli.StringFlag{Name: "binary", Usage: "send `FILE` as the pilots' hog (default: the one that runs here)"},
		&cli.StringFlag{Name: "arch", Usage: "run on `KIND` of processor: amd64, arm64 or ppc64le (default: this machine's)"},
	}
}

// readPilotSpec changes a spec by the flags that are given. One for another batch system starts afresh.
func readPilotSpec(c *cli.Command, spec api.PilotSpec) (_ api.PilotSpec, err error) {
	system := cmp.Or(accessPoint(c).System, spec.System, api.Condor)
	if c.IsSet("hosts") && !c.IsSet("batch") {
		system = api.SSH
	}
	if system != spec.System {
		spec = api.PilotSpec{System: system}
	}
	for name, into := range map[string]*string{
		"via": &spec.Via, "dir": &spec.Dir, "hosts": &spec.HostsFile, "binary": &spec.Binary, "arch": &spec.Arch,
		"scratch": &spec.Scratch, "port-range": &spec.Ports, "project": &spec.Project, "partition": &spec.Partition, "image": &spec.Image,
	} {
		if c.IsSet(name) {
			*into = c.String(name)
		}
	}
	here := []*string{&spec.HostsFile, &spec.Binary}
	if spec.Via == "" && system != api.SSH && !strings.HasPrefix(spec.Dir, "~/") {
		here = append(here, &spec.Dir)
	}
	for _, path := range slices.DeleteFunc(here, func(path *string) bool { return *path == "" }) {
		if *path, err = filepath.Abs(*path); err != nil {
			return spec, err
		}
	}
	for name, into := range map[string]*[]string{"site": &spec.Sites, "avoid-site": &spec.Avoid, "line": &spec.Lines} {
		if c.IsSet(name) {
			*into = slices.DeleteFunc(c.StringSlice(name), func(value string) bool { return value == "" })
		}
	}
	for name, into := range map[string]*int64{"memory": &spec.Memory, "disk": &spec.Disk} {
		if c.IsSet(name) {
			*into, _ = units.ParseSize(c.String(name)) // its flag has checked it
		}
	}
	if c.IsSet("cores") {
		spec.Cores, _ = strconv.Atoi(c.String("cores")) // as above; c.Int would take 010 for octal
	}
	if c.IsSet("time") {
		spec.Time = c.Duration("time")
	}
	_, badScript := batchScript(batch.Pilots{PilotSpec: spec}, 1)
	_, badVia := batch.ParseShell(spec.Via)
	_, badArch := batch.ParseArch(spec.Arch)
	if err := cmp.Or(badScript, badVia, badArch); err != nil {
		return spec, usageError{err}
	}
	return spec, nil
}
