package bundle

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/driftaudit/driftaudit/internal/decision/worksheet"
	"github.com/driftaudit/driftaudit/internal/judge"
	"github.com/driftaudit/driftaudit/internal/text/digest"
	"github.com/driftaudit/driftaudit/internal/version"
	"github.com/driftaudit/driftaudit/report"
)

// Renderings are the sealed files that are made from the report. The first is
// the one whose digest the others cite.
var Renderings = []struct {
	Name   string
	Format report.Format
}{
	{ReportJSON, report.FormatJSON},
	{Workbook, report.FormatXLSX},
	{Page, report.FormatHTML},
	{CSV, report.FormatCSV},
	{OCSF, report.FormatOCSF},
}

// Sealed tells what Seal did.
type Sealed struct {
	Digest string // of report.json
	// Worksheet is the name of the new decisions.xlsx: another, if that one was typed into.
	Worksheet string
	// SetAside holds the new names of sealed files that someone had edited.
	SetAside []string
}

// Begin stores the judging inputs before the audit starts, for a resumed run to find.
func (b *Bundle) Begin(inputs judge.Inputs) error {
	if _, err := b.stage(judging, Judging{judgingFormat, version.Edition, inputs, ""}.write); err != nil {
		return err
	}
	return b.publish(judging, judging)
}

// CopyObservations takes another bundle's observations, to report on them again.
func (b *Bundle) CopyObservations(from *Bundle) error {
	if _, err := b.stage(Observations, from.copyOf(Observations)); err != nil {
		return err
	}
	return b.publish(Observations, Observations)
}

func (s Judging) write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(s)
}

// Seal writes every file, and the checksums last. Nothing takes an old file's
// place until all the new ones are whole.
func (b *Bundle) Seal(r *report.Report, inputs judge.Inputs) (Sealed, error) {
	fresh, sheetDigest, err := b.stageAll(r, inputs)
	if err != nil {
		return Sealed{}, err
	}
	// With no record of the old files, any that is there counts as edited.
	old, _ := b.readSums()
	before, _ := b.ReadJudging()
	sealed := Sealed{Digest: fresh[ReportJSON], Worksheet: Worksheet}
	if b.edited(Worksheet, before.WorksheetSHA256, sheetDigest) {
		sealed.Worksheet = b.freeName(Worksheet, "new") // it may be open, so it stays where it is
	}
	for _, file := range Renderings {
		if b.edited(file.Name, old[file.Name], fresh[file.Name]) {
			aside := b.freeName(file.Name, "edited")
			if err := os.Rename(b.Path(file.Name), b.Path(aside)); err != nil {
				return Sealed{}, err
			}
			sealed.SetAside = append(sealed.SetAside, aside)
		}
	}
	// A kill among the renames must leave no seal rather than a wrong one.
	if err := os.Remove(b.Path(sumsFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Sealed{}, err
	}
	errs := []error{b.publish(Worksheet, sealed.Worksheet), b.publish(judging, judging)}
	for _, file := range Renderings {
		errs = append(errs, b.publish(file.Name, file.Name))
	}
	if err := errors.Join(errs...); err != nil {
		return Sealed{}, err
	}
	return sealed, b.publish(sumsFile, sumsFile)
}

func (b *Bundle) stageAll(r *report.Report, inputs judge.Inputs) (fresh sums, sheetDigest string, err error) {
	options := report.WriteOptions{TempDir: b.Path(scratch)}
	render := func(name string, format report.Format) (string, error) {
		return b.stage(name, func(w io.Writer) error { return r.Write(w, format, options) })
	}
	if options.Digest, err = render(ReportJSON, report.FormatJSON); err != nil {
		return nil, "", err
	}
	// The workbook takes about as long as all the rest, and more at once would only cost memory.
	var writers errgroup.Group
	writers.SetLimit(2)
	others := Renderings[1:]
	digests := make([]string, len(others))
	for n, file := range others {
		writers.Go(func() (err error) {
			digests[n], err = render(file.Name, file.Format)
			return err
		})
	}
	writers.Go(func() (err error) {
		sheetDigest, err = b.stage(Worksheet, func(w io.Writer) error {
			return worksheet.Write(w, r, inputs.Decisions, inputs.Bindings, options.Digest, options.TempDir)
		})
		return err
	})
	fresh = sums{ReportJSON: options.Digest}
	fresh[Observations], err = b.digest(Observations)
	if err := errors.Join(err, writers.Wait()); err != nil {
		return nil, "", err
	}
	for n, file := range others {
		fresh[file.Name] = digests[n]
	}
	if fresh[judging], err = b.stage(judging, Judging{judgingFormat, version.Edition, inputs, sheetDigest}.write); err != nil {
		return nil, "", err
	}
	_, err = b.stage(sumsFile, fresh.write)
	return fresh, sheetDigest, err
}

// stage writes a file, to the disk, in the scratch folder. It returns its digest.
func (b *Bundle) stage(name string, write func(io.Writer) error) (string, error) {
	sum, err := digest.Of(func(hash io.Writer) error {
		if err := os.MkdirAll(b.Path(scratch), 0o700); err != nil {
			return err
		}
		file, err := os.OpenFile(filepath.Join(b.Path(scratch), name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		defer file.Close()
		buffered := bufio.NewWriterSize(io.MultiWriter(file, hash), 256<<10)
		for _, step := range []func() error{func() error { return write(buffered) }, buffered.Flush, file.Sync, file.Close} {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return "", fmt.Errorf("could not write %s: %w", b.Path(name), cause(err))
	}
	return sum, nil
}

func (b *Bundle) publish(staged, name string) error {
	return os.Rename(filepath.Join(b.Path(scratch), staged), b.Path(name))
}

// edited reports whether a file is there and is neither as it was written nor as it is about to be.
func (b *Bundle) edited(name, written, fresh string) bool {
	digest, err := b.digest(name)
	return !errors.Is(err, fs.ErrNotExist) && digest != written && digest != fresh
}

// freeName turns report.xlsx into report.edited.xlsx, or report.edited-2.xlsx if that is taken.
func (b *Bundle) freeName(name, mark string) string {
	stem, extension, _ := strings.Cut(name, ".")
	free := stem + "." + mark + "." + extension
	for n := 2; ; n++ {
		if _, err := os.Lstat(b.Path(free)); err != nil {
			return free
		}
		free = fmt.Sprintf("%s.%s-%d.%s", stem, mark, n, extension)
	}
}
