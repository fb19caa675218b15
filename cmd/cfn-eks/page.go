package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
)

// page collects output. Text from templates and AWS goes through printable.
type page struct {
	strings.Builder
	colour bool
}

type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
)

func (c *cli) page() *page { return &page{colour: c.terminal && os.Getenv("NO_COLOR") == ""} }

// put adds text in a style.
func (p *page) put(s style, format string, args ...any) *page {
	text := printable(fmt.Sprintf(format, args...))
	if p.colour && s != plain {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	p.WriteString(text)
	return p
}

func (p *page) end() { p.WriteByte('\n') }

func (p *page) line(s style, format string, args ...any) { p.put(s, format, args...).end() }

func (p *page) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

// isInvisible reports whether a terminal or a page would act on a character, or hide it, and not show it.
func isInvisible(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp)
}

func escape(text string, needed func(rune) bool, spell func(rune) string) string {
	var b strings.Builder
	for _, r := range text {
		if needed(r) {
			b.WriteString(spell(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// printable spells out escapes, line breaks, direction marks and the like.
func printable(text string) string {
	return escape(text, isInvisible, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// printableJSON does so for the characters that the encoder leaves in strings.
func printableJSON(text string) string {
	return escape(text, func(r rune) bool { return r != '\n' && isInvisible(r) }, func(r rune) (spelled string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			spelled += fmt.Sprintf(`\u%04x`, unit)
		}
		return spelled
	})
}

// about words a typical duration.
func about(seconds int) string {
	switch {
	case seconds == 0:
		return "at once"
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	}
	return fmt.Sprintf("%d min", (seconds+30)/60)
}

// clock writes minutes and seconds.
func clock(d time.Duration) string {
	seconds := int(max(d, 0).Round(time.Second).Seconds())
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}
