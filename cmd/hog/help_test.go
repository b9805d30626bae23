package main

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/fs/shell"
	"github.com/hog-grid/hog/mr/streaming"
)

// linkedApp returns an app that has been run, since only then does a command know its parent.
func linkedApp(t *testing.T) *cli.Command {
	app := newApp()
	require.ErrorAs(t, runApp(t.Context(), app, []string{"hog"}), new(usageError))
	return app
}

func TestFlagsAreNotHandedDown(t *testing.T) {
	for command := range allCommands(newApp().Commands) {
		for _, flag := range command.Flags {
			assert.True(t, len(command.Commands) == 0 || flag.(cli.LocalFlag).IsLocal(), "--%s of %s", flag.Names()[0], command.Name)
		}
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for command := range allCommands([]*cli.Command{linkedApp(t)}) {
		if !command.Hidden {
			assert.Contains(t, help(command), "\nExamples:\n  "+command.FullName(), "add one to examples.go")
		}
	}
}

// wordsOf returns the words of a line's first command.
func wordsOf(t *testing.T, line string) []string {
	line, _, _ = strings.Cut(line, " # ")
	words, err := shellquote.Split(line)
	require.NoError(t, err, line)
	if end := slices.IndexFunc(words, func(word string) bool { return strings.Trim(word, ">|") == "" }); end >= 0 {
		return words[:end]
	}
	return words
}

// checkOperands holds a command's arguments against its synopsis, or has its own parser read them.
func checkOperands(t *testing.T, c *cli.Command) {
	args := c.Args().Slice()
	switch c.Name {
	case "streaming":
		_, err := streaming.Parse(args)
		assert.NoError(t, err)
	case "fs": // with no cluster and no schemes, it gets no further than parsing
		for i, arg := range args {
			args[i] = strings.ReplaceAll(arg, "://", "/")
		}
		sh := shell.Shell{Complain: func(string) {}}
		assert.ErrorIs(t, sh.Run(t.Context(), args), shell.ErrSomeFailed)
	default:
		named := strings.Fields(c.ArgsUsage)
		most := len(named)
		if strings.Contains(c.ArgsUsage, "...") {
			most = len(args)
		}
		least := len(slices.DeleteFunc(named, func(name string) bool { return strings.ContainsAny(name, "[]{") || name == "--" }))
		assert.True(t, least <= len(args) && len(args) <= most, "%q for %s", args, synopsis(c))
	}
}

// parse has hog read a command line, and returns the name of the command that it would run.
func parse(t *testing.T, line string) (reached string) {
	app := newApp()
	for command := range allCommands(app.Commands) {
		command.Action = func(ctx context.Context, c *cli.Command) error {
			reached = c.FullName()
			checkOperands(t, c)
			return nil
		}
	}
	require.NoError(t, runApp(t.Context(), app, wordsOf(t, line)))
	require.NotEmpty(t, reached)
	return reached
}

func TestExamplesParse(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, lines := range examples {
		for _, example := range lines {
			t.Run(example, func(t *testing.T) {
				reached := parse(t, example)
				assert.True(t, strings.HasPrefix(reached+" ", name+" "), "it runs %q", reached)
			})
		}
	}
}

func TestFlagsInOddPlaces(t *testing.T) {
	require.NoError(t, runApp(t.Context(), newApp(), wordsOf(t, "hog help fs -ls")))
	require.ErrorContains(t, runApp(t.Context(), newApp(), wordsOf(t, "hog --embedded run sort a b")), "--embedded must come after a command")
	require.ErrorContains(t, runApp(t.Context(), newApp(), wordsOf(t, "hog config set replication -1")), "-1 is no flag")
}

func TestSlipsGetASuggestion(t *testing.T) {
	t.Setenv("HOG_HOME", t.TempDir())
	for line, want := range map[string]string{
		"stauts":               "`hog status`",
		"stauts --json":        "`hog status`",
		"ls -l /":              "`hog fs -ls`",
		"docter":               "`hog doctor`",
		"jobs":                 "`hog job`",
		"job lsit":             "`hog job list`",
		"help job wiat":        "`hog job wait`",
		"master stopp":         "`hog master stop`",
		"ls":                   "`hog fs -ls`",
		"kill job-1":           "`hog job kill`",
		"fs ls":                "`-ls`",
		"fs -mkdri x":          "`-mkdir`",
		"run --reducers 3 a b": "`--reduces`",
		"job logs job-1 maps":  "`map`",
		"status --jsno":        "`--json`",
	} {
		assert.ErrorContains(t, runApp(t.Context(), newApp(), wordsOf(t, "hog "+line)), "Did you mean "+want+"?", line)
	}
	for _, line := range []string{"xyzzy", "job xyzzy", "status --xyzzy", "fs -xyzzy", "fs -mv one", "fs"} {
		err := runApp(t.Context(), newApp(), wordsOf(t, "hog "+line))
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "Did you mean", line)
	}
}
