package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/local"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
)

func logsCommand() *cli.Command {
	return &cli.Command{
		Name: "logs", Usage: "print what a job's attempts printed, and why they failed", ArgsUsage: "ID [KIND [N]]",
		Description: "KIND is map or reduce, and N a task's number. The master keeps the start and the end of each attempt's log.",
		Flags:       []cli.Flag{boolFlag("failed", "only the attempts that failed"), jsonFlag()},
		Action:      withArgs(1, 3, printLogs),
	}
}

// A loggedAttempt is an attempt with its log.
type loggedAttempt struct {
	api.Attempt
	Text  string `json:"text"`
	Error string `json:"error,omitempty"`
}

func printLogs(ctx context.Context, c *cli.Command) error {
	wanted, err := attemptFilter(c)
	if err != nil {
		return err
	}
	if local.IsEmbedded(jobID(c)) {
		return fmt.Errorf("%s is an embedded job, which keeps no logs; `hog job status %[1]s` has its error", jobID(c))
	}
	cluster, err := connect()
	if err != nil {
		return err
	}
	all, err := allAttempts(ctx, cluster.leader, jobID(c))
	if err != nil {
		return err
	}
	matching := slices.DeleteFunc(slices.Clone(all.Ended), func(a api.Attempt) bool { return !wanted(a) })
	kept := slices.DeleteFunc(slices.Clone(matching), func(a api.Attempt) bool { return a.Log == 0 || !a.Printed && a.State != api.AttemptFailed })
	logged := []loggedAttempt{}
	for batch := range slices.Chunk(kept, api.MaxLogs) {
		logs, err := cluster.leader.Call(ctx, api.GetLogs, api.LogsRequest{Job: all.Job.ID, Attempts: batch})
		if err != nil {
			return err
		}
		for i, log := range logs {
			logged = append(logged, loggedAttempt{batch[i], log.Text, log.Error})
		}
	}
	if c.Bool("json") {
		err = printJSON(logged)
	} else {
		_, err = fmt.Print(formatLogs(logged, all.Job.Stages > 1)) // not through a table, which would take the tabs for its own
	}
	sayMissingLogs(all, matching, len(logged))
	return err
}

var taskKinds = []string{string(api.MapTask), string(api.ReduceTask), string(api.CountTask), string(api.SampleTask), string(api.PublishTask)}

func attemptFilter(c *cli.Command) (func(api.Attempt) bool, error) {
	kind, index := api.TaskKind(c.Args().Get(1)), -1
	if c.NArg() > 1 && !slices.Contains(taskKinds, string(kind)) {
		return nil, usagef("%q is no kind of task; name one as in `hog job logs %s map 3`%s", kind, c.Args().First(), didYouMean(string(kind), taskKinds))
	}
	if c.NArg() > 2 {
		var err error
		if index, err = strconv.Atoi(c.Args().Get(2)); err != nil || index < 0 {
			return nil, usagef("%q is not a task's number", c.Args().Get(2))
		}
	}
	failedOnly := c.Bool("failed")
	return func(a api.Attempt) bool {
		return (kind == "" || a.Kind == kind) && (index < 0 || a.Index == index) && (!failedOnly || a.State == api.AttemptFailed)
	}, nil
}

// allAttempts returns the last page of a job's attempts, with those of every page in it.
func allAttempts(ctx context.Context, leader *client.Client, id api.JobID) (all api.Attempts, _ error) {
	for all.More = true; all.More; {
		page, err := leader.Call(ctx, api.GetAttempts, api.AttemptsRequest{Job: id, Since: all.Next})
		if err != nil {
			return all, err
		}
		if !page.FromStart {
			page.Ended = append(all.Ended, page.Ended...)
		}
		all = page
	}
	return all, nil
}

func formatLogs(logged []loggedAttempt, staged bool) string {
	var out strings.Builder
	for _, a := range logged {
		task := fmt.Sprint(a.Kind, " ", a.Index)
		if staged {
			task += fmt.Sprint(" of stage ", a.Stage)
		}
		fmt.Fprintf(&out, "==> %s, %s on %s at %s, %s <==\n", task, a.State, a.Host, a.Site, a.Ended.Time().Format(time.DateTime))
		if a.Printed {
			fmt.Fprintln(&out, strings.TrimSuffix(a.Text, "\n"))
		}
		if a.Error != "" {
			fmt.Fprintln(&out, "hog:", strings.TrimSuffix(a.Error, "\n"))
		}
	}
	return out.String()
}

func sayMissingLogs(all api.Attempts, matching []api.Attempt, shown int) {
	var unkept, unheard int
	for _, a := range matching {
		switch {
		case a.Log != 0:
		case a.Printed || a.State == api.AttemptFailed:
			unkept++
		case a.State != api.AttemptSucceeded && a.Started != 0:
			unheard++
		}
	}
	switch {
	case len(all.Ended) == 0 && all.Job.State != api.JobRunning:
		say("no attempt of %s is on record: it had none, another master led then, or it has made way for later jobs", all.Job.ID)
	case len(matching) == 0:
		say("no such attempt of %s has ended", all.Job.ID)
	case shown+unkept+unheard == 0:
		say("nothing was printed (attempts: %d)", len(matching))
	}
	if unkept > 0 || all.Partial {
		say("not every log has been kept, since the job has too many; those of failed attempts come first")
	}
	if unheard > 0 {
		say("attempts that were lost or cancelled before they could send a log: %d", unheard)
	}
	if len(all.Running) > 0 {
		say("attempts that are still running, and send their logs when they end: %d", len(all.Running))
	}
}
