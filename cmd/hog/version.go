package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/urfave/cli/v3"
)

func versionCommand() *cli.Command {
	return &cli.Command{Name: "version", Usage: "print the version and the commit", Action: withArgs(0, 0, printVersion)}
}

func printVersion(context.Context, *cli.Command) error {
	_, err := fmt.Println(version())
	return err
}

// version has what the go command stamped into the binary.
func version() string {
	text := "hog"
	if info, ok := debug.ReadBuildInfo(); ok {
		text += " " + info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				text += " commit " + setting.Value
			}
		}
	}
	text += fmt.Sprintf(" %s %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH)
	if runtime.GOOS != "linux" {
		text += " (untested)"
	}
	return text
}
