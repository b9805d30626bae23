package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/web"
	"github.com/hog-grid/hog/fs/webhdfs"
)

func webCommand() *cli.Command {
	port := web.DefaultPort
	return &cli.Command{
		Name: "web", Usage: "serve the dashboard, metrics and WebHDFS on loopback, to you alone, and print its address",
		Flags: []cli.Flag{
			countFlag("port", fmt.Sprintf("listen on port `N`, or with 0 on any that is free (default: %d)", port), 0, 65535, &port),
		},
		Action: withArgs(0, 0, func(ctx context.Context, c *cli.Command) error { return serveWeb(ctx, port) }),
	}
}

func serveWeb(ctx context.Context, port int) error {
	cluster, err := connect()
	if err != nil {
		return err
	}
	paths := cluster.paths()
	if _, err := paths.Cluster.Info(ctx, "/"); err != nil {
		return err
	}
	listener, err := web.Listen(ctx, port)
	if err != nil {
		return err
	}
	defer listener.Close()
	if _, err := fmt.Printf("http://%s\n", listener.Addr()); err != nil {
		return err
	}
	host, _ := os.Hostname()
	say("that is the dashboard; from another machine, first run: ssh -L %d:%s %s", listener.Addr().(*net.TCPAddr).Port, listener.Addr(), cmp.Or(host, "HEADNODE"))
	say("metrics are at http://%s/metrics", listener.Addr())
	say("WebHDFS is at webhdfs://%s, or http://%[1]s%s; Ctrl-C ends it", listener.Addr(), webhdfs.Prefix)
	return web.Serve(ctx, listener, cluster.leader, paths.Owner, newLogger())
}
