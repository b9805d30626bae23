package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
)

func ticketCommand() *cli.Command {
	return &cli.Command{
		Name: "ticket", Usage: "write a ticket that lets a pilot, a user or a master in", ArgsUsage: "FILE",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "role", Usage: "the holder's `ROLE`: pilot, user or master", Value: "pilot"},
			&cli.DurationFlag{Name: "lifetime", Usage: "expire `TIME` after it is made or, for pilots, last used", DefaultText: "720h"},
		},
		Action: withArgs(1, 1, writeTicket),
		Commands: []*cli.Command{
			{Name: "list", Usage: "list the tickets", Flags: []cli.Flag{jsonFlag()}, Action: withArgs(0, 0, listTickets)},
			{Name: "revoke", Usage: "cut off all who came in by a ticket", ArgsUsage: "ID|FILE", Action: withArgs(1, 1, revokeTicket)},
		},
	}
}

func writeTicket(ctx context.Context, c *cli.Command) error {
	request := api.TicketRequest{Role: api.ParseRole(c.String("role")), Lifetime: c.Duration("lifetime")}
	switch {
	case request.Role == api.Stranger:
		return usagef("--role takes pilot, user or master")
	case c.IsSet("lifetime") && request.Lifetime <= 0:
		return usagef("--lifetime takes a time such as 48h")
	}
	ticket, err := newTicket(ctx, request)
	if err != nil {
		return err
	}
	return ticket.Save(c.Args().First())
}

func newTicket(ctx context.Context, request api.TicketRequest) (client.Ticket, error) {
	cluster, err := connect()
	if err != nil {
		return client.Ticket{}, err
	}
	return cluster.profile.NewTicket(ctx, cluster.leader, request)
}

func listTickets(ctx context.Context, c *cli.Command) error {
	tickets, err := ask(ctx, api.ListTickets, api.None{})
	if err != nil {
		return err
	}
	return show(c, tickets, func(table *tabwriter.Writer) {
		fmt.Fprintln(table, "ID\tROLE\tSTATE\tMADE\tEXPIRES\tPILOTS\tMADE BY")
		for _, t := range tickets {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%d\t%s\n", t.ID, t.Role, t.State,
				t.Made.Local().Format(time.DateTime), t.Expires.Local().Format(time.DateTime), t.Pilots, cmp.Or(t.By, "the owner"))
		}
	})
}

func revokeTicket(ctx context.Context, c *cli.Command) error {
	id := c.Args().First()
	if ticket, err := client.ReadTicket(id); err == nil {
		id = api.TicketID(ticket.Secret)
	} else if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	_, err := ask(ctx, api.RevokeTicket, id)
	return err
}

func loginCommand() *cli.Command {
	return &cli.Command{Name: "login", Usage: "use a cluster from this machine", ArgsUsage: "TICKET", Action: withArgs(1, 1, login)}
}

func login(ctx context.Context, c *cli.Command) error {
	home, err := client.DefaultHome()
	if err != nil {
		return err
	}
	ticket, err := client.LoadTicket(c.Args().First(), api.User)
	if err != nil {
		return err
	}
	old, _ := client.LoadProfile(home) // CheckVacant says what is wrong with it
	if err := client.CheckVacant(home); err != nil && !bytes.Equal(old.Credentials.CA, ticket.CA) {
		return err
	}
	profile, err := ticket.Redeem(ctx, client.DefaultPatience, sayWaiting())
	if err != nil {
		return err
	}
	profile.DataDir, profile.Nearby = old.DataDir, old.Nearby
	return profile.Save(home)
}
