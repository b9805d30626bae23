package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/local"
	"github.com/hog-grid/hog/cmd/hog/internal/submit"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
)

func jobCommand() *cli.Command {
	var l launch
	return &cli.Command{Name: "job", Usage: "list, watch, kill and resume jobs", Commands: []*cli.Command{
		{Name: "list", Usage: "list the jobs", Flags: []cli.Flag{jsonFlag()}, Action: withArgs(0, 0, listJobs)},
		{Name: "status", Usage: "describe a job", ArgsUsage: "ID", Flags: []cli.Flag{jsonFlag()}, Action: withArgs(1, 1, describeJob)},
		{Name: "wait", Usage: "wait for a job, and exit as it did", ArgsUsage: "ID", Action: withArgs(1, 1, waitForJob)},
		logsCommand(),
		{Name: "kill", Usage: "end a running job", ArgsUsage: "ID", Action: withArgs(1, 1, killJob)},
		{
			Name: "resume", Usage: "run what is left of a job that failed or was killed", ArgsUsage: "ID", Flags: l.resumeFlags(),
			Action: withArgs(1, 1, l.resume),
		},
		{Name: "rm", Usage: "forget a job that has ended, and free the work that is kept of it", ArgsUsage: "ID", Action: withArgs(1, 1, removeJob)},
	}}
}

func listJobs(ctx context.Context, c *cli.Command) error {
	list, err := ask(ctx, api.ListJobs, api.None{})
	kept, _ := keptHere() // ask has met the same error
	if list = append(list, kept.List()...); err != nil && (len(list) == 0 || !errors.Is(err, client.ErrNoCluster)) {
		return err
	}
	return show(c, list, func(table *tabwriter.Writer) {
		fmt.Fprintln(table, "ID\tSTATE\tNAME\tSUBMITTED\tTIME\tMAPS\tREDUCES\tOUTPUT")
		for _, job := range list {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%v\t%d/%d\t%d/%d\t%s\n", job.ID, job.State, job.Name, job.Submitted.Local().Format(time.DateTime),
				elapsed(job), job.Maps.Done, job.Maps.Total, job.Reduces.Done, job.Reduces.Total, job.Output)
		}
	})
}

func jobID(c *cli.Command) api.JobID { return api.JobID(c.Args().First()) }

func jobStatus(ctx context.Context, c *cli.Command) (api.JobStatus, error) {
	if !local.IsEmbedded(jobID(c)) {
		return ask(ctx, api.GetJob, api.JobRequest{ID: jobID(c)})
	}
	kept, err := keptHere()
	if err != nil {
		return api.JobStatus{}, err
	}
	return kept.Status(jobID(c))
}

// inCell keeps text of several lines in the second column of a table.
var inCell = strings.NewReplacer("\n", "\n\t", "\t", " ")

func describeJob(ctx context.Context, c *cli.Command) error {
	job, err := jobStatus(ctx, c)
	if err != nil {
		return err
	}
	var keptUntil string
	if !job.KeptUntil.IsZero() {
		keptUntil = job.KeptUntil.Local().Format(time.DateTime)
	}
	return show(c, job, func(table *tabwriter.Writer) {
		for _, line := range [][2]string{
			{"job", fmt.Sprintf("%s (%s)", job.ID, job.Name)}, {"state", string(job.State)}, {"time", elapsed(job).String()},
			{"progress", progress(job)}, {"output", job.Output}, {"waiting", job.Waiting}, {"error", job.Error},
			{"notes", strings.Join(append(job.Notes, uncopiedAdvice(job)...), "\n")}, {"resumable until", keptUntil},
		} {
			if line[1] != "" {
				fmt.Fprintf(table, "%s\t%s\n", line[0], inCell.Replace(line[1]))
			}
		}
		writeCounters(table, job.Counters)
	})
}

// uncopiedAdvice is for a job whose command is still copying its output, or did not live to.
func uncopiedAdvice(job api.JobStatus) []string {
	if job.Uncopied == "" {
		return nil
	}
	return []string{fmt.Sprintf("the output has yet to be copied to %s; if the job's own command has ended, `hog fs -get` fetches it from %s", job.Output, job.Uncopied)}
}

func watchJob(ctx context.Context, c *cli.Command) (api.JobStatus, error) {
	if local.IsEmbedded(jobID(c)) {
		kept, err := keptHere()
		if err != nil {
			return api.JobStatus{}, err
		}
		return kept.Watch(ctx, jobID(c), showProgress())
	}
	cluster, err := connect()
	if err != nil {
		return api.JobStatus{}, err
	}
	return submit.Watch(ctx, cluster.leader, jobID(c), showProgress())
}

func waitForJob(ctx context.Context, c *cli.Command) error {
	status, err := watchJob(ctx, c)
	if err != nil {
		return err
	}
	status.Notes = append(status.Notes, uncopiedAdvice(status)...)
	return withResumeAdvice(status, conclude(status, writeCounters))
}

func killJob(ctx context.Context, c *cli.Command) error {
	if !local.IsEmbedded(jobID(c)) {
		_, err := ask(ctx, api.KillJob, jobID(c))
		return err
	}
	kept, err := keptHere()
	if err != nil {
		return err
	}
	return kept.Kill(ctx, jobID(c))
}

func removeJob(ctx context.Context, c *cli.Command) error {
	if !local.IsEmbedded(jobID(c)) {
		v, err := clusterVenue()
		if err != nil {
			return err
		}
		return v.Remove(ctx, jobID(c))
	}
	kept, err := keptHere()
	if err != nil {
		return err
	}
	return kept.Remove(ctx, jobID(c))
}
