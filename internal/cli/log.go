package cli

import (
	"io"
	"time"

	"github.com/rs/zerolog"

	"github.com/driftaudit/driftaudit/internal/cli/console"
	"github.com/driftaudit/driftaudit/internal/observe"
)

// watch shows progress on stderr until stop is called: bars on a terminal, and log lines elsewhere.
func (a *app) watch(p *observe.Progress) (log zerolog.Logger, stop func()) {
	level, _ := zerolog.ParseLevel(a.general.logLevel) // the flag has checked it
	if !console.IsTerminal(a.Stderr) || a.general.logFormat == "json" || a.getenv("TERM") == "dumb" {
		log = a.logger(a.log, level)
		return log, console.LogProgress(log, p)
	}
	if level == zerolog.InfoLevel {
		level = zerolog.WarnLevel // the bars replace the info lines
	}
	logs, stop := console.ShowBars(a.Stderr, p)
	return a.logger(zerolog.SyncWriter(logs), level), stop
}

// logger logs to w, which must be safe for concurrent use.
func (a *app) logger(w io.Writer, level zerolog.Level) zerolog.Logger {
	if a.general.logFormat == "text" {
		w = zerolog.ConsoleWriter{
			Out: w, NoColor: !a.allowColor() || !console.IsTerminal(a.Stderr), TimeFormat: time.RFC3339, TimeLocation: time.UTC,
		}
	}
	return zerolog.New(w).Level(level).With().Timestamp().Logger()
}

func (a *app) warn(message string) { a.printProblem(zerolog.WarnLevel, message) }

// printProblem prints on stderr whatever the log level. A JSON log stays JSON throughout.
func (a *app) printProblem(level zerolog.Level, message string) {
	message = a.secrets.Scrub(a.displayPaths(message))
	if a.started && a.general.logFormat == "json" {
		log := a.logger(a.log, level)
		log.WithLevel(level).Msg(message)
		return
	}
	console.New(a.log, false).Lines("driftaudit: " + message)
}
