// Package textfile reads text in the encodings that editors and spreadsheet
// programs save it in.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read gives a file of at most limit bytes as Decode does. Errors start with the path.
func Read(path string, limit int64) (string, error) {
	data, err := Bytes(path, limit)
	if err != nil {
		return "", err
	}
	text, err := Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// Bytes reads a file or a pipe of at most limit bytes. Errors start with the path.
func Bytes(path string, limit int64) ([]byte, error) {
	data, err := readAtMost(path, limit)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	switch {
	case int64(len(data)) <= limit:
		return data, err
	case limit%(1<<20) == 0:
		return nil, fmt.Errorf("larger than the limit of %d MiB", limit>>20)
	}
	return nil, fmt.Errorf("larger than the limit of %d bytes", limit)
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Decode turns UTF-8, UTF-16 or Windows-1252 into UTF-8 with no byte order
// mark and with \n at the end of lines.
func Decode(data []byte) (string, error) {
	// Without a mark, UTF-16 is known by two ASCII characters at its start.
	asciiAt := func(i int) bool {
		return len(data) >= 4 && data[i] != 0 && data[i+2] != 0 && data[1-i] == 0 && data[3-i] == 0
	}
	little := asciiAt(0) || bytes.HasPrefix(data, []byte("\xff\xfe"))
	big := asciiAt(1) || bytes.HasPrefix(data, []byte("\xfe\xff"))
	fallback := encoding.Nop
	switch {
	case (little || big) && len(data)%2 != 0: // the decoder would put U+FFFD there, with no error
		return "", errors.New("the UTF-16 text ends in the middle of a character: the file was cut short")
	case little || big:
		fallback = unicode.UTF16(unicode.Endianness(little), unicode.IgnoreBOM)
	case !utf8.Valid(data):
		fallback = charmap.Windows1252
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(fallback.NewDecoder()), data)
	switch {
	case !utf8.Valid(decoded):
		return "", errors.New("marked as UTF-8, but holds other bytes: save it again as UTF-8")
	case err != nil || bytes.IndexByte(decoded, 0) >= 0:
		return "", errors.New("not text in UTF-8, UTF-16 or Windows-1252")
	}
	// Some programs add a second mark, and some on Windows end a file with Ctrl-Z.
	return lineEnds.Replace(strings.TrimRight(strings.TrimLeft(string(decoded), "\ufeff"), "\x1a")), nil
}
