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
)

const bom = "\ufeff"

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
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > limit {
		return nil, tooLarge(limit)
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge(limit)
	}
	return data, err
}

func tooLarge(limit int64) error {
	if limit%(1<<20) == 0 {
		return fmt.Errorf("larger than the limit of %d MiB", limit>>20)
	}
	return fmt.Errorf("larger than the limit of %d bytes", limit)
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Decode turns UTF-8, UTF-16 or Windows-1252 into UTF-8 with no byte order
// mark and with \n at the end of lines.
func Decode(data []byte) (string, error) {
	if wide := utf16Of(data); wide != nil {
		if len(data)%2 != 0 {
			return "", errors.New("the UTF-16 text ends in the middle of a character: the file was cut short")
		}
		return convert(wide, data)
	}
	switch {
	case utf8.Valid(data):
		return convert(encoding.Nop, data)
	case bytes.HasPrefix(data, []byte(bom)):
		return "", errors.New("marked as UTF-8, but holds other bytes: save it again as UTF-8")
	}
	return convert(charmap.Windows1252, data)
}

// utf16Of knows UTF-16 by its mark or, without one, by two ASCII characters at its start.
func utf16Of(data []byte) encoding.Encoding {
	starts := func(zero, other int) bool {
		return len(data) >= 4 && data[zero] == 0 && data[zero+2] == 0 && data[other] != 0 && data[other+2] != 0
	}
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), starts(1, 0):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), starts(0, 1):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

func convert(from encoding.Encoding, data []byte) (string, error) {
	data, err := from.NewDecoder().Bytes(data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("not text in UTF-8, UTF-16 or Windows-1252")
	}
	// Ctrl-Z ends files that some Windows programs write.
	return lineEnds.Replace(strings.TrimRight(strings.TrimLeft(string(data), bom), "\x1a")), nil
}
