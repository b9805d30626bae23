package main

import (
	"context"
	_ "embed" // for the scripts
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/mr/jobs"
)

// completionPatience is how long a press of Tab may wait for the cluster.
const completionPatience = time.Second

var (
	//go:embed completion/hog.bash
	bashCompletion string
	//go:embed completion/hog.zsh
	zshCompletion string
	//go:embed completion/hog.fish
	fishCompletion string
)

func completionCommands() []*cli.Command {
	script := func(shell, text string) *cli.Command {
		return &cli.Command{Name: shell, Usage: "print the script for " + shell, Action: withArgs(0, 0, func(context.Context, *cli.Command) error {
			_, err := fmt.Print(text)
			return err
		})}
	}
	return []*cli.Command{
		{
			Name: "completion", Usage: "have Tab complete commands, flags, jobs and the cluster's paths",
			Commands: []*cli.Command{script("bash", bashCompletion), script("zsh", zshCompletion), script("fish", fishCompletion)},
		},
		{Name: "__complete", Hidden: true, SkipFlagParsing: true, Action: withArgs(1, -1, printCompletions)},
	}
}

// printCompletions is what the scripts call. It is given hog and the words after it, of which the last is unfinished.
// When it prints nothing, the shell offers local files.
func printCompletions(ctx context.Context, c *cli.Command) error {
	ctx, cancel := context.WithTimeout(ctx, completionPatience)
	defer cancel()
	words := c.Args().Tail()
	if len(words) == 0 {
		return nil
	}
	typed := words[len(words)-1]
	for _, word := range candidates(ctx, c, words[:len(words)-1], typed) {
		if strings.HasPrefix(word, typed) && !strings.Contains(word, "\n") {
			fmt.Println(word)
		}
	}
	return nil
}

func candidates(ctx context.Context, c *cli.Command, before []string, typed string) (words []string) {
	command, args := findCommand(c.Root(), before)
	if command.Name == "help" {
		command, args = findCommand(c.Root(), args)
	}
	operands := operandsOf(command, args)
	switch name := strings.TrimPrefix(command.FullName(), "hog "); {
	case name == "fs":
		return shellCandidates(ctx, args, typed)
	case slices.Contains(args, "--"), len(args) > 0 && takesValue(command, args[len(args)-1]):
		return nil
	case strings.HasPrefix(typed, "-"):
		return flagNames(command)
	case len(args) == 0 && len(command.Commands) > 0:
		for _, sub := range visibleCommands(command) {
			words = append(words, sub.Name)
		}
	case name == "run" && operands == 0:
		for _, builtin := range jobs.All() {
			words = append(words, builtin.Job.Name)
		}
	case name == "run" || name == "each" || name == "fsck":
		if !slices.Contains(args, "--embedded") {
			return clusterPaths(ctx, typed)
		}
	case operands > 0:
	case strings.HasPrefix(name, "job ") && command.ArgsUsage != "":
		return listed(ctx, api.ListJobs, func(job api.JobStatus) string { return string(job.ID) })
	case strings.HasPrefix(command.ArgsUsage, "KEY"):
		return settingKeys(ctx)
	}
	return words
}

// operandsOf counts the arguments that are neither flags nor their values.
func operandsOf(command *cli.Command, args []string) (count int) {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && (i == 0 || !takesValue(command, args[i-1])) {
			count++
		}
	}
	return count
}

func shellCandidates(ctx context.Context, args []string, typed string) []string {
	if len(args) == 0 {
		return shellCommands()
	}
	isFirst := !slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	fromLocal := slices.Contains([]string{"-put", "-copyFromLocal", "-moveFromLocal", "-appendToFile"}, args[0])
	toLocal := slices.Contains([]string{"-get", "-copyToLocal", "-getmerge"}, args[0])
	if fromLocal && isFirst || toLocal && !isFirst {
		return nil
	}
	return clusterPaths(ctx, typed)
}

// listed names each item of one of the cluster's lists. The names are only hints, so an error gives none.
func listed[Item any](ctx context.Context, endpoint api.Endpoint[api.None, []Item], name func(Item) string) (names []string) {
	items, _ := ask(ctx, endpoint, api.None{})
	for _, item := range items {
		names = append(names, name(item))
	}
	return names
}

func clusterPaths(ctx context.Context, typed string) (paths []string) {
	cluster, err := connect()
	if err != nil {
		return nil
	}
	prefix, _ := path.Split(typed)
	dir, err := cluster.paths().Resolve(prefix + ".")
	if err != nil || dir.Place != volume.Cluster {
		return nil
	}
	entries, _ := dir.Children(ctx) // as in listed
	for _, entry := range entries {
		name := prefix + entry.Info.Name
		if entry.Dir {
			name += "/"
		}
		paths = append(paths, name)
	}
	return paths
}
