package main

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/local"
	"github.com/hog-grid/hog/cmd/hog/internal/submit"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/master"
	"github.com/hog-grid/hog/mr/streaming"
	"github.com/hog-grid/hog/pilot"
)

const defaultKeep = 7 * 24 * time.Hour

// A launch is how a job is to be run, whatever its kind.
type launch struct {
	spec     api.JobSpec
	embedded pilot.Options
	// journaled is set for a kind of job that can be resumed even when it is embedded.
	journaled bool
}

// resumeFlags are those that may change when a job is resumed.
func (l *launch) resumeFlags() []cli.Flag {
	return []cli.Flag{
		countFlag("max-failed", "finish without up to `N` bad inputs, and list them in _FAILED", 0, api.MaxFailed, &l.spec.MaxFailed),
		countFlag("cores", "give each task `N` cores (default: 1)", 1, maxCores, &l.spec.Need.Cores),
		sizeFlag("memory", "give each task `SIZE` of memory (default: one core's share of its pilot)", &l.spec.Need.Memory),
		sizeFlag("disk", "run tasks only where each can have `SIZE` of disk", &l.spec.Need.Disk),
		&cli.DurationFlag{Name: "time", Usage: "start tasks only on pilots that have `TIME` left", DefaultText: "what the first tasks take", Destination: &l.spec.Need.Time},
		boolFlag("detach", "print the job's ID, and do not wait"),
		countFlag("slots", "embedded: use `N` cores (default: all)", 1, maxCores, &l.embedded.Slots),
		sizeFlag("total-memory", "embedded: use at most `SIZE` of memory in all", &l.embedded.Memory),
	}
}

func (l *launch) flags() []cli.Flag {
	return append(l.resumeFlags(),
		&cli.StringSliceFlag{Name: "env", Usage: "give tasks the variable `NAME[=VALUE]`; without a value, yours"},
		countFlag("replication", "keep `N` grid replicas of the output", 1, api.MaxReplication, &l.spec.Storage.Replication),
		sizeFlag("block-size", "cut the output into blocks of `SIZE`", &l.spec.Storage.BlockSize),
		boolFlag("grid-only", "keep no copy of the output on the head node"),
		countFlag("copies", "run every task `N` times at once; the fastest wins", 1, api.MaxCopies, &l.spec.Copies),
		&cli.DurationFlag{Name: "keep", Usage: "if the job fails or is killed, keep its finished work for `TIME`", Value: defaultKeep, DefaultText: "7 days", Destination: &l.spec.KeepFor},
		boolFlag("embedded", "run here, on local files, even if there is a cluster"),
	)
}

func recordLinesFlag(l *launch) cli.Flag {
	return countFlag("record-lines", "take `N` lines of the input for one record; 4 for FASTQ", 1, api.MaxRecordLines, &l.spec.RecordLines)
}

func shippingFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "file", Usage: "put `PATH[#NAME]`, a file or a directory, in each task's directory"},
		&cli.StringSliceFlag{Name: "archive", Usage: "unpack the tar or zip file `PATH[#NAME]` there"},
	}
}

func shippedFiles(c *cli.Command) (shipped []streaming.Shipped) {
	for _, flag := range []string{"file", "archive"} {
		for _, path := range c.StringSlice(flag) {
			shipped = append(shipped, streaming.Shipped{Path: path, Archive: flag == "archive"})
		}
	}
	return shipped
}

// taskEnvironment returns the variables that the user passes on. An embedded task also has the user's own PATH.
func taskEnvironment(c *cli.Command, embedded bool) (env []string, _ error) {
	if path := os.Getenv("PATH"); embedded && path != "" {
		env = append(env, "PATH="+path)
	}
	for _, variable := range c.StringSlice("env") {
		name, _, hasValue := strings.Cut(variable, "=")
		value, isSet := os.LookupEnv(name)
		switch {
		case name == "":
			return nil, usagef("--env takes NAME or NAME=VALUE, not %q", variable)
		case name == "HOME" || name == "TMPDIR":
			return nil, usagef("--env cannot set %s, which is a directory of the task's own; start the command with `env %[1]s=DIR`", name)
		case !hasValue && !isSet:
			return nil, usagef("--env %s: there is no such variable to pass on", name)
		case !hasValue:
			variable += "=" + value
		}
		env = append(env, variable)
	}
	return env, nil
}

// run finds the cluster, has complete fill in the request, and sees the job through.
func (l *launch) run(ctx context.Context, c *cli.Command, counters counterWriter, complete func(*submit.Submitter, *submit.Request) error) (err error) {
	outliveTerminal()
	v, err := l.findVenue(c)
	if err != nil {
		return err
	}
	request := submit.Request{Spec: l.spec, Detached: c.Bool("detach")}
	defer request.Files.Close()
	defer func() { err = cmp.Or(err, v.close()) }()
	request.Spec.Storage.GridOnly, request.Files.Dir = c.Bool("grid-only"), v.journalDir
	if request.Spec.Env, err = taskEnvironment(c, v.Embedded); err != nil {
		return err
	}
	if err := complete(&v.Submitter, &request); err != nil {
		return err
	}
	for _, warning := range request.Warnings {
		say("hog: %s", warning)
	}
	if err := v.checkNeed(ctx, request.Spec.Need); err != nil {
		return err
	}
	var copying transfer
	v.Progress = copying.show
	job, err := v.Submit(ctx, request)
	if copying.conclude(err) != nil {
		return err
	}
	return v.seeThrough(ctx, c, job, counters)
}

// resume does as run does, for a job that has failed or been killed.
func (l *launch) resume(ctx context.Context, c *cli.Command) (err error) {
	outliveTerminal()
	var v *venue
	if local.IsEmbedded(jobID(c)) {
		v, err = l.embeddedVenue(c, func(kept local.Kept) (*master.Journal, error) { return kept.Open(jobID(c)) })
	} else {
		v, err = clusterVenue()
	}
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, v.close()) }()
	var copying transfer
	v.Progress = copying.show
	job, err := v.Resume(ctx, jobID(c), c.Bool("detach"), func(spec *api.JobSpec) error {
		was, now := spec.Need, l.spec.Need
		spec.Need = api.Need{Cores: cmp.Or(now.Cores, was.Cores), Memory: cmp.Or(now.Memory, was.Memory), Disk: cmp.Or(now.Disk, was.Disk), Time: cmp.Or(now.Time, was.Time)}
		if c.IsSet("max-failed") {
			spec.MaxFailed = l.spec.MaxFailed
		}
		return v.checkNeed(ctx, spec.Need)
	})
	if copying.conclude(err) != nil {
		return err
	}
	return v.seeThrough(ctx, c, job, writeCounters)
}
