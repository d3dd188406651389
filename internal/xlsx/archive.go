package xlsx

import (
	"archive/zip"
	"compress/flate"
	"io"
	"os"
	"slices"
	"sort"
	"strings"

	"github.com/xuri/excelize/v2"
)

// writeArchive zips the workbook to the temporary folder, then copies its parts to
// w in order of name. Left alone, excelize would hold the whole archive in
// memory and store the sheets in a random order.
func (b *Book) writeArchive(w io.Writer) error {
	unsorted, err := os.CreateTemp(b.tempDir, "archive-")
	if err != nil {
		return err
	}
	defer unsorted.Close()
	// Parts are written in turn, so they can share one compressor, which is costly to make.
	compressor, err := flate.NewWriter(nil, 3) // Much faster than the default, for little more size.
	if err != nil {
		return err
	}
	b.file.SetZipWriter(func(io.Writer) excelize.ZipWriter {
		archive := zip.NewWriter(unsorted)
		archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
			compressor.Reset(w)
			return compressor, nil
		})
		return archive
	})
	// Adding a chart lists the image types in a random order too.
	if types := b.file.ContentTypes; types != nil {
		sort.Slice(types.Defaults, func(i, j int) bool { return types.Defaults[i].Extension < types.Defaults[j].Extension })
	}
	if err := b.file.Write(io.Discard); err != nil {
		return err
	}
	info, err := unsorted.Stat()
	if err != nil {
		return err
	}
	parts, err := zip.NewReader(unsorted, info.Size())
	if err != nil {
		return err
	}
	slices.SortFunc(parts.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	sorted := zip.NewWriter(w)
	for _, part := range parts.File {
		if err := sorted.Copy(part); err != nil {
			return err
		}
	}
	return sorted.Close()
}
