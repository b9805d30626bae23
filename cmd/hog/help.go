package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v3"
)

// findCommand follows names down from root for as long as they are commands, and returns the rest.
func findCommand(root *cli.Command, names []string) (_ *cli.Command, rest []string) {
	for len(names) > 0 && root.Command(names[0]) != nil {
		root, names = root.Command(names[0]), names[1:]
	}
	return root, names
}

// visibleCommands has `help` too, which the parser's own list leaves out.
func visibleCommands(parent *cli.Command) []*cli.Command {
	return slices.DeleteFunc(slices.Clone(parent.Commands), func(c *cli.Command) bool { return c.Hidden })
}

func helpCommand() *cli.Command {
	return &cli.Command{
		Name: "help", Usage: "describe a command, with examples", ArgsUsage: "[COMMAND...]", Action: printHelp,
		SkipFlagParsing: true, // for `hog help fs -ls`
	}
}

func printHelp(_ context.Context, c *cli.Command) error {
	command, rest := findCommand(c.Root(), c.Args().Slice())
	if len(rest) > 0 && len(command.Commands) > 0 {
		return noSuchCommand(command, rest[0])
	}
	_, err := fmt.Print(help(command))
	return err
}

// synopsis is how a command is typed.
func synopsis(command *cli.Command) string {
	words := []string{command.FullName()}
	if len(command.VisibleFlags()) > 0 {
		words = append(words, "[flags]")
	}
	if len(command.Flags) == 0 && len(command.Commands) > 0 {
		words = append(words, "COMMAND")
	}
	return strings.TrimSpace(strings.Join(append(words, command.ArgsUsage), " "))
}

func help(command *cli.Command) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", command.FullName(), command.Usage)
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
			fmt.Fprintf(table, "\n%s:\n  %s\n", title, strings.Join(lines, "\n  "))
			_ = table.Flush() // into memory
		}
	}
	section("Usage", []string{synopsis(command)})
	if command.Description != "" {
		fmt.Fprintf(&text, "\n%s\n", strings.TrimSpace(command.Description))
	}
	commands, titles := map[string][]string{}, []string{}
	for _, sub := range visibleCommands(command) {
		title := cmp.Or(sub.Category, "Commands")
		if commands[title] = append(commands[title], sub.Name+"\t"+sub.Usage); !slices.Contains(titles, title) {
			titles = append(titles, title)
		}
	}
	for _, title := range titles {
		section(title, commands[title])
	}
	var flags, shown []string
	for _, flag := range command.VisibleFlags() {
		flags = append(flags, flagHelp(flag))
	}
	section("Flags", flags)
	for _, example := range examples[command.FullName()] {
		shown = append(shown, strings.Replace(example, " # ", "\t# ", 1))
	}
	section("Examples", shown)
	if len(titles) > 0 {
		fmt.Fprintf(&text, "\n`%s COMMAND --help` says more.\n", command.FullName())
	}
	return text.String()
}

// flagHelp is the parser's line about a flag, in which one that may be repeated is named just once.
func flagHelp(flag cli.Flag) string {
	names, usage, _ := strings.Cut(flag.String(), "\t")
	if name, _, repeats := strings.Cut(names, " [ "); repeats {
		names = name + "..."
	}
	return names + "\t" + usage
}

// inCategory gives commands a heading in the help.
func inCategory(title string, commands ...*cli.Command) []*cli.Command {
	for _, command := range commands {
		command.Category = title
	}
	return commands
}
