package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/configfile"
	"github.com/loader/loader/internal/daemon"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/resource"
	"github.com/loader/loader/web"
)

const defaultListen = "127.0.0.1:8080"

func (a *app) serveCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon: the console, the API, metrics, watched folders and topics",
		Long: `Serve the console, the API and metrics, load the files that arrive in watched
folders and buckets, and follow the jobs' topics, until SIGTERM or Ctrl-C. It
serves every job of the config, or the one that --job names.

The flags of "loader load" work here too, and apply to each job. A job that counts
distinct values is written in the config.`,
		Example: `  loader serve
  loader serve --watch 'incoming/*.csv' --table products --mode sync
  loader serve -c jobs.yaml --listen :8080`,
		Args: cobra.NoArgs,
		RunE: a.action(func(cmd *cobra.Command, _ []string) error {
			if check {
				return checkHealth(cmd.Context(), cmp.Or(a.settings.Listen, defaultListen))
			}
			return a.serve(cmd, nil)
		}),
	}
	a.loadFlags(cmd)
	hideFlags(cmd)
	servingFlags(cmd)
	cmd.Flags().BoolVar(&check, "check", false, "only ask the daemon at --listen whether it is healthy, and exit with 0 or 1")
	return cmd
}

// serve runs the daemon until the command is interrupted. If there is a first load, the command ends as that did.
func (a *app) serve(cmd *cobra.Command, first *load.Job) error {
	a.takesTurns = true
	options, err := a.daemonOptions(cmd)
	if err != nil {
		return err
	}
	defer options.ConsoleDB.Close()
	listener, err := net.Listen("tcp", options.Listen)
	if err != nil {
		return fmt.Errorf("%w (choose another address with --listen)", err)
	}
	defer func() { _ = listener.Close() }()
	address, fragment := listener.Addr().(*net.TCPAddr), ""
	if token := tokenFor(address.IP, options.Token); token != options.Token {
		options.Token, fragment = token, "#token="+token
		a.tell("token", token)
	}
	d, err := daemon.New(options)
	if err != nil {
		return err
	}
	d.Log.Info("serving", "address", address.String(), "console", "http://"+reachable(address.String())+"/"+fragment)

	ctx, stop := context.WithCancelCause(cmd.Context())
	defer stop(nil)
	loaded := make(chan error, 1)
	if first == nil {
		loaded <- nil
	} else if err := a.startLoad(d, *first, loaded, stop); err != nil {
		return err
	}
	server := &http.Server{
		Handler: web.Handler(d), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(d.Log.Handler(), slog.LevelWarn),
	}
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
		stop(nil)
	}()
	d.Run(ctx)
	// Clients have been able to poll to the end. What is left is given a moment.
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(closing) != nil {
		_ = server.Close()
	}
	d.Log.Info("stopped")
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return <-loaded
}

// tokenFor makes a token if none is given, unless only this machine can call.
func tokenFor(listening net.IP, given string) string {
	if given != "" || listening.IsLoopback() {
		return given
	}
	return strings.ToLower(rand.Text())
}

// startLoad queues the command's own load. A wrong command stops the daemon, since nobody would look for it in the console.
func (a *app) startLoad(d *daemon.Daemon, job load.Job, loaded chan<- error, stop context.CancelCauseFunc) error {
	job.Runtime = d.Runtime
	work := daemon.Loading(job)
	ticket, err := d.Queue.Submit(work)
	if err != nil {
		return err
	}
	go func() {
		erase := showProgress(a.stderr, work.Progress())
		report, err := ticket.Wait()
		if erase(); fault.IsUsage(err) {
			stop(err)
		}
		loaded <- a.conclude(report, err)
	}()
	return nil
}

func (a *app) daemonOptions(cmd *cobra.Command) (o daemon.Options, err error) {
	o = daemon.Options{Serving: a.settings.Serving, URL: a.settings.DB, DB: a.db, Runtime: a.runtime, Log: slog.New(slog.NewTextHandler(a.stderr, nil))}
	if o.Listen = cmp.Or(o.Listen, defaultListen); o.LogFormat == "json" {
		o.Log = slog.New(slog.NewJSONHandler(a.stderr, nil))
	}
	if _, _, err := net.SplitHostPort(o.Listen); err != nil {
		return o, fault.Usage("--listen must be HOST:PORT, as in 127.0.0.1:8080, or :8080 for every interface")
	}
	if o.Jobs, err = configfile.LoadJobs(a.configPath, a.job, cmd.Flags()); err != nil {
		return o, fault.Usage("%w", err)
	}
	if a.thenServe && a.settings.FromTopic() { // the command's own topic is a job like any other
		a.stages.list = nil
		o.Jobs.Named[cmp.Or(a.settings.Name, configfile.DefaultJob)] = a.settings.Settings
	}
	for name, job := range o.Jobs.Named {
		if job.DB != a.settings.DB {
			return o, fault.Usage("job %s has a database of its own, and a daemon serves one (run another for it, with --job)", name)
		}
		job.Stages = append(job.Stages, a.stages.list...)
		if err := configfile.Validate(&job); err != nil {
			return o, fault.Usage("%w", err)
		}
		o.Jobs.Named[name] = job
	}
	if len(o.Jobs.Named) == 0 {
		o.Jobs.Plain.Stages = append(o.Jobs.Plain.Stages, a.stages.list...)
		if err := configfile.Validate(&o.Jobs.Plain); err != nil {
			return o, fault.Usage("%w", err)
		}
	}
	o.ConsoleDB, err = resource.OpenDB(cmp.Or(o.QueryDB, a.settings.DB), a.runtime.Budget, nil)
	return o, err
}

// reachable turns an address of every interface into one that can be called.
func reachable(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port)
}

// checkHealth is for an image that has no curl.
func checkHealth(ctx context.Context, listen string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+reachable(listen)+"/healthz", nil)
	if err != nil {
		return fault.Usage("--listen: %w", err)
	}
	response, err := (&http.Client{Timeout: 5 * time.Second, Transport: new(http.Transport)}).Do(request)
	if err != nil {
		return err
	}
	if err := response.Body.Close(); err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	return fmt.Errorf("the daemon answered %s", response.Status)
}
