package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	"github.com/xrash/smetrics"

	"github.com/hog-grid/hog/fs/shell"
)

// likeness is the least Jaro-Winkler similarity at which one word is taken for a slip of another.
const likeness = 0.82

// closest returns those of names that are most like typed, if any is like it at all.
func closest(typed string, names []string) (best []string) {
	plain := func(word string) string {
		return strings.ToLower(strings.TrimLeft(word[strings.LastIndexByte(word, ' ')+1:], "-"))
	}
	most := likeness
	for _, name := range names {
		switch score := smetrics.JaroWinkler(plain(typed), plain(name), 0, 4); {
		case score > most:
			best, most = []string{name}, score
		case score == most:
			best = append(best, name)
		}
	}
	return best
}

// didYouMean returns a question to add to an error, or nothing. It goes by the last word of each name.
func didYouMean(typed string, names []string) string {
	best := closest(typed, names)
	if len(best) == 0 {
		return ""
	}
	return fmt.Sprintf("\nDid you mean `%s`?", strings.Join(best, "` or `"))
}

// noSuchCommand looks among a command's own first, and then everywhere, so that `hog ls` leads to `hog fs -ls`.
func noSuchCommand(parent *cli.Command, typed string) error {
	app := parent.Root()
	var own, all []string
	for _, sub := range visibleCommands(parent) {
		own = append(own, sub.FullName())
	}
	for command := range allCommands(app.Commands) {
		if !command.Hidden {
			all = append(all, command.FullName())
		}
	}
	for _, name := range shellCommands() {
		all = append(all, "hog fs "+name)
	}
	isExact := func(name string) bool {
		return strings.HasSuffix(name, " "+typed) || strings.HasSuffix(name, " -"+typed)
	}
	if closest(typed, own) != nil && (parent != app || !slices.ContainsFunc(all, isExact)) {
		all = own
	}
	return usagef("`%s` has no command %q; see `%[1]s --help`%[3]s", parent.FullName(), typed, didYouMean(typed, all))
}

// shellCommands returns the commands of `hog fs`, such as -ls.
func shellCommands() (names []string) {
	for line := range strings.Lines(shell.Usage()) {
		if words := strings.Fields(line); len(words) > 2 && words[0] == "hog" {
			names = append(names, words[2])
		}
	}
	return names
}

func flagNames(command *cli.Command) (names []string) {
	for _, flag := range command.VisibleFlags() {
		name := flag.Names()[0]
		names = append(names, strings.Repeat("-", min(2, len(name)))+name)
	}
	return append(names, "--help")
}
