package main

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
)

// hadoopVersion is the release whose behaviour hog has. Tools choose their options by it.
const hadoopVersion = "3.4.2"

// hadoopNames has the names under which hog takes Hadoop's command lines.
var hadoopNames = []string{"hadoop", "hdfs", "yarn", "mapred"}

// hogArgs returns the arguments of the hog command that a command line stands for.
func hogArgs(argv []string) ([]string, error) {
	name, args := filepath.Base(argv[0]), argv[1:]
	if !slices.Contains(hadoopNames, name) {
		return args, nil
	}
	// These tell Hadoop's scripts where its configuration is, and how much to log.
	for len(args) >= 2 && (args[0] == "--config" || args[0] == "--loglevel") {
		args = args[2:]
	}
	switch {
	case len(args) == 0:
	case args[0] == "fs" && name == "hadoop", args[0] == "dfs" && (name == "hadoop" || name == "hdfs"):
		return slices.Concat([]string{"fs"}, args[1:]), nil
	case args[0] == "streaming" && name == "mapred":
		return args, nil
	case args[0] == "version":
		return []string{"hadoop", "version"}, nil
	case args[0] == "jar" && len(args) > 1 && (name == "hadoop" || name == "yarn"):
		return jarArgs(args[1], args[2:])
	}
	return nil, hadoopError{fmt.Errorf("`%s` is not a command that hog has. %s", strings.Join(argv[:min(2, len(argv))], " "), hadoopSupport), exitFailure}
}

const hadoopSupport = "It runs `hadoop fs`, `hdfs dfs`, `hadoop version`, `mapred streaming`, " +
	"and `hadoop jar` or `yarn jar` with a streaming jar, but no Java code"

func jarArgs(jar string, args []string) ([]string, error) {
	if !isStreamingJar(jar) {
		return nil, hadoopError{fmt.Errorf("%s is not a streaming jar, and hog cannot run it. %s", jar, hadoopSupport), exitFailure}
	}
	// A pattern such as hadoop-streaming*.jar may have matched several, and a script may name the main class.
	for len(args) > 0 && (strings.HasSuffix(args[0], ".jar") && !strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "org.apache.hadoop.streaming.")) {
		args = args[1:]
	}
	return slices.Concat([]string{"streaming"}, args), nil
}

// isStreamingJar goes by what a jar holds. One that is not there, as on a machine without Hadoop, goes by its name.
func isStreamingJar(path string) bool {
	if jar, err := zip.OpenReader(path); err == nil {
		defer jar.Close()
		_, err = jar.Open("org/apache/hadoop/streaming/StreamJob.class")
		return err == nil
	}
	return strings.Contains(strings.ToLower(filepath.Base(path)), "streaming")
}

func hadoopCommand() *cli.Command {
	return &cli.Command{Name: "hadoop", Usage: "stand in for Hadoop's commands", Commands: []*cli.Command{
		{Name: "link", Usage: "make links to hog named " + strings.Join(hadoopNames, ", "), ArgsUsage: "DIR", Action: withArgs(1, 1, makeHadoopLinks)},
		{Name: "version", Usage: "print the release of Hadoop whose behaviour hog has", Action: withArgs(0, 0, func(ctx context.Context, c *cli.Command) error {
			if _, err := fmt.Println("Hadoop", hadoopVersion); err != nil {
				return err
			}
			return printVersion(ctx, c)
		})},
	}}
}

func makeHadoopLinks(_ context.Context, c *cli.Command) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	errs := []error{os.MkdirAll(c.Args().First(), 0o777)}
	for _, name := range hadoopNames {
		link := filepath.Join(c.Args().First(), name)
		if target, _ := os.Readlink(link); target != self {
			errs = append(errs, os.Symlink(self, link))
		}
	}
	return errors.Join(errs...)
}
