package main

import (
	"context"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/urfave/cli/v3"
)

// allCommands yields commands, and all that are below them.
func allCommands(commands []*cli.Command) iter.Seq[*cli.Command] {
	all := slices.Clone(commands)
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Commands...)
	}
	return slices.Values(all)
}

func onUsageError(_ context.Context, c *cli.Command, err error, _ bool) error {
	if typed, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown {
		return usagef("`%s` has no flag --%s; see `%[1]s --help`%[3]s", c.FullName(), typed, didYouMean(typed, flagNames(c)))
	}
	return usagef("%w; see `%s --help`", err, c.FullName())
}

// chooseCommand is the action of a command that only groups others.
func chooseCommand(_ context.Context, c *cli.Command) error {
	if c.Args().Present() {
		return noSuchCommand(c, c.Args().First())
	}
	_, rest, _ := strings.Cut(help(c), "\n")
	return usagef("`%s` needs a command\n%s", c.FullName(), strings.TrimSuffix(rest, "\n"))
}

// withArgs checks the number of arguments. A most below zero sets no limit.
func withArgs(least, most int, action cli.ActionFunc) cli.ActionFunc {
	return func(ctx context.Context, c *cli.Command) error {
		switch {
		case c.NArg() >= least && (c.NArg() <= most || most < 0):
			return action(ctx, c)
		case len(c.Commands) > 0:
			return chooseCommand(ctx, c)
		}
		return usagef("usage: %s; see `%s --help`", synopsis(c), c.FullName())
	}
}

// flagsFirst puts a command line in one order: the command, its flags, and after "--" its arguments.
// It parts -DNAME=VALUE, and turns --help and --version into the commands of those names.
func flagsFirst(commands []*cli.Command, args []string) ([]string, error) {
	var path, flags, operands []string
	var command *cli.Command
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		i := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(arg) })
		switch {
		case i >= 0 && len(operands) == 0:
			command, commands, path = commands[i], commands[i].Commands, append(path, arg)
			if command.SkipFlagParsing && !slices.Equal(args, []string{"--help"}) && !slices.Equal(args, []string{"-h"}) {
				return slices.Concat(path, args), nil
			}
		case arg == "--help" || arg == "-help" || arg == "-h":
			return slices.Concat([]string{"help"}, path), nil
		case command == nil && arg == "--version":
			return []string{"version"}, nil
		case command == nil && strings.HasPrefix(arg, "-"):
			return nil, usagef("%s must come after a command, as in `hog status --json`; see `hog --help`", arg)
		case command == nil:
			return []string{arg}, nil
		case arg == "--":
			operands, args = append(operands, args...), nil
		case len(arg) < 2 || arg[0] != '-':
			operands = append(operands, arg)
		case strings.HasPrefix(arg, "-D") && len(arg) > 2 && arg[2] != '=':
			flags = append(flags, "-D", arg[2:])
		case arg[1] != '-' && (arg[1] >= utf8.RuneSelf || !unicode.IsLetter(rune(arg[1]))): // the parser would take it for the first argument
			return nil, usagef("%s is no flag; if it is an argument, put -- before it", arg)
		case !takesValue(command, arg):
			flags = append(flags, arg)
		case len(args) == 0:
			return nil, usagef("%s needs a value", arg)
		default:
			flags, args = append(flags, arg, args[0]), args[1:]
		}
	}
	if len(operands) > 0 {
		flags = append(flags, "--")
	}
	return slices.Concat(path, flags, operands), nil
}

// takesValue reports whether arg is a flag whose value is the next argument.
func takesValue(command *cli.Command, arg string) bool {
	name := strings.TrimLeft(arg, "-")
	return name != arg && slices.ContainsFunc(command.Flags, func(f cli.Flag) bool {
		return slices.Contains(f.Names(), name) && f.(cli.DocGenerationFlag).TakesValue()
	})
}
