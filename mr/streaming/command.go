package streaming

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"github.com/hog-grid/hog/mr"
	"github.com/hog-grid/hog/mr/internal/program"
)

// unreadAllowed is what Hadoop's buffer and a pipe hold together. A command that ends with more than this of its
// input unread has most likely dropped records, and fails there too.
const unreadAllowed = 128<<10 + 64<<10

// A command is an operator that is one of the user's programs.
type command struct {
	properties properties
	role       role
	words      []string
	encoder    encoder
	decoder    decoder
	// beforeShuffle is set if the command runs in a task that writes no part.
	beforeShuffle bool

	// These are kept from run to run.
	batch, printed []byte
}

func newCommand(p properties, r role, shuffles bool) (*command, error) {
	text, err := hex.DecodeString(p[r.command()])
	c := &command{properties: p, role: r, words: splitCommand(string(text)), beforeShuffle: shuffles && r != reducing}
	if err != nil || len(c.words) == 0 {
		return nil, fmt.Errorf("-%s has no command", r.option)
	}
	if c.encoder, err = newEncoder(p, r); err != nil {
		return nil, err
	}
	c.decoder, err = newDecoder(p, r)
	return c, err
}

func (c *command) gives(types) types { return protocolTypes[c.decoder.protocol] }

func (c *command) run(t *mr.Task, in source, emit sink) error {
	if err := c.runInDir(t, in, emit); err != nil {
		return fmt.Errorf("the %s `%s`: %w", c.role.option, strings.Join(c.words, " "), err)
	}
	return nil
}

func (c *command) runInDir(t *mr.Task, in source, emit sink) error {
	dir, err := program.NewDirs(c.properties[propFiles])
	defer dir.Release()
	if err != nil {
		return err
	}
	if !c.beforeShuffle {
		if dir.Output, err = t.OutputDir(); err != nil {
			return err
		}
	}
	env, err := environment(c.properties, t, c.role, dir)
	if err != nil {
		return err
	}
	log := newReporter(c.properties)
	p, err := start(c.words, dir.Work, env, log)
	if err != nil {
		return err
	}
	defer p.stop()

	fed := false
	p.printed.buf, p.printed.decode = c.printed[:0], func(data []byte, last bool) ([]byte, error) {
		if !fed && c.role != mapping {
			return nil, nil // Hadoop drops all that a reducer prints if it has had no input
		}
		rest, err := c.decoder.decode(data, last, emit)
		return rest, cmp.Or(t.Err(), err)
	}
	c.feed(in, func(batch []byte) bool {
		if !fed {
			if fed = true; c.role == reducing && runtime.GOMAXPROCS(0) > 1 {
				p.readApart()
			}
		}
		return p.write(batch) && p.unread <= unreadAllowed
	})
	err = c.finish(p)
	if c.printed = p.printed.buf; err != nil {
		return log.explain(err)
	}
	if fed || c.role == mapping {
		err = log.count(t)
	}
	if err == nil && c.beforeShuffle {
		err = sendSideFiles(t, dir.Output)
	}
	return err
}

// feed hands write the records in batches, for as long as it wants more.
func (c *command) feed(in source, write func(batch []byte) bool) {
	if c.encoder.valueOnly && in.lines != nil {
		in.lines(write)
		return
	}
	batch := c.batch[:0]
	for key, value := range in.records {
		if batch = c.encoder.append(batch, in.types, key, value); len(batch) >= batchSize {
			if !write(batch) {
				return
			}
			batch = batch[:0]
		}
	}
	if c.batch = batch; len(batch) > 0 {
		write(batch)
	}
}

// finish waits for a command, and decides whether it has failed.
func (c *command) finish(p *process) error {
	err := p.finish()
	if _, exited := errors.AsType[*exec.ExitError](err); exited && !c.properties.flag("stream.non.zero.exit.is.failure", true) {
		err = nil
	}
	if err = cmp.Or(err, p.err); err == nil && p.unread > unreadAllowed {
		return errors.New("broken pipe: it ended before it had read its input; to ignore the rest, read it to its end")
	}
	return err
}
