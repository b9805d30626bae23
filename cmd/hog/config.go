package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/internal/api"
)

func configCommand() *cli.Command {
	return &cli.Command{Name: "config", Usage: "show and change the cluster's settings", Commands: []*cli.Command{
		{Name: "list", Usage: "list the settings", Flags: []cli.Flag{jsonFlag()}, Action: withArgs(0, 0, listSettings)},
		{Name: "get", Usage: "print a setting", ArgsUsage: "KEY", Action: withArgs(1, 1, printSetting)},
		{Name: "set", Usage: "change a setting", ArgsUsage: "KEY VALUE", Action: withArgs(2, 2, changeSetting)},
	}}
}

func listSettings(ctx context.Context, c *cli.Command) error {
	settings, err := ask(ctx, api.GetSettings, api.None{})
	if err != nil {
		return err
	}
	return show(c, settings, func(table *tabwriter.Writer) {
		for _, s := range settings {
			fmt.Fprintf(table, "%s\t%s\t%s\n", s.Key, strings.Join(strings.Fields(s.Value), " "), s.About)
		}
	})
}

func printSetting(ctx context.Context, c *cli.Command) error {
	settings, err := ask(ctx, api.GetSettings, api.None{})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(settings, func(s api.Setting) bool { return s.Key == c.Args().First() })
	if i < 0 {
		return fmt.Errorf("there is no setting %q; `hog config list` shows those that there are%s", c.Args().First(), settingLike(ctx, c))
	}
	_, err = fmt.Println(settings[i].Value)
	return err
}

func changeSetting(ctx context.Context, c *cli.Command) error {
	_, err := ask(ctx, api.SetSetting, api.Setting{Key: c.Args().Get(0), Value: c.Args().Get(1)})
	if errors.Is(err, api.Invalid) || errors.Is(err, api.NotFound) {
		return fmt.Errorf("%w%s", err, settingLike(ctx, c))
	}
	return err
}

// settingLike suggests a key, if the command's first argument is a slip for one.
func settingLike(ctx context.Context, c *cli.Command) string {
	if keys := settingKeys(ctx); !slices.Contains(keys, c.Args().First()) {
		return didYouMean(c.Args().First(), keys)
	}
	return ""
}

func settingKeys(ctx context.Context) []string {
	return listed(ctx, api.GetSettings, func(s api.Setting) string { return s.Key })
}
