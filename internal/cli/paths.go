package cli

import (
	"os"
	"strings"
)

// splitPaths splits a line at those commas that are not part of a file's path.
// It takes the longest run of pieces that names a file. Pieces that name none
// stay together, so that the error shows a mistyped path as it was given.
func splitPaths(line string) (paths []string) {
	var unknown []string
	flush := func() {
		if path := strings.Trim(strings.Join(unknown, ","), ", \t"); path != "" {
			paths = append(paths, path)
		}
		unknown = nil
	}
	for pieces := splitAtCommas(line); len(pieces) > 0; {
		n := len(pieces)
		for n > 0 && !isFile(strings.Join(pieces[:n], ",")) {
			n--
		}
		if n == 0 {
			unknown, pieces = append(unknown, pieces[0]), pieces[1:]
			continue
		}
		flush()
		paths, pieces = append(paths, strings.Join(pieces[:n], ",")), pieces[n:]
	}
	flush()
	return paths
}

// isFile does not open the path, which may be a pipe.
func isFile(path string) bool {
	info, err := os.Stat(strings.TrimSpace(path))
	return err == nil && !info.IsDir()
}
