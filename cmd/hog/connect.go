package main

import (
	"context"
	"errors"
	"fmt"
	"os/user"
	"strings"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
)

// A cluster is the one in HOG_HOME.
type cluster struct {
	home    string
	profile client.Profile
	leader  *client.Client
}

// connect fails with client.ErrNoCluster if HOG_HOME holds none.
func connect() (c cluster, err error) {
	if c.home, err = client.DefaultHome(); err == nil {
		c.profile, c.leader, err = client.Open(c.home)
	}
	if errors.Is(err, client.ErrNoCluster) {
		return c, fmt.Errorf("%w: make one with `hog local up` or `hog init`, or join one with `hog login`", err)
	}
	if err == nil {
		c.leader.Waiting = sayWaiting()
	}
	return c, err
}

func (c cluster) paths() volume.Resolver {
	return volume.Resolver{Cluster: hogfs.Over(c.leader), Owner: c.profile.Owner, Remote: volume.NewRemote(sayWaiting())}
}

// pathsAlone is what paths mean with no cluster.
func pathsAlone(plain volume.Place) volume.Resolver {
	return volume.Resolver{Plain: plain, Remote: volume.NewRemote(sayWaiting())}
}

// ask makes one call to the cluster in HOG_HOME.
func ask[Request, Response any](ctx context.Context, endpoint api.Endpoint[Request, Response], request Request) (response Response, err error) {
	cluster, err := connect()
	if err != nil {
		return response, err
	}
	return cluster.leader.Call(ctx, endpoint, request)
}

// ownerName is the name of a new cluster's owner, and of that owner's directory in it.
func ownerName() string {
	if me, err := user.Current(); err == nil && me.Username != "" && !strings.Contains(me.Username, "/") {
		return me.Username
	}
	return "hog"
}
