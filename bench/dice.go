package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// dice makes values that hardly compress. They are the same in every run.
type dice struct{ *rand.Rand }

func newDice() dice { return dice{rand.New(rand.NewPCG(1, 2))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// sometimes gives the text one time in n, and otherwise "".
func (d dice) sometimes(n int, text string) string {
	if d.oneIn(n) {
		return text
	}
	return ""
}

func (d dice) id() string { return fmt.Sprintf("%016x%016x", d.Uint64(), d.Uint64()) }

func (d dice) date() string {
	return fmt.Sprintf("%d-%02d-%02d", 2000+d.IntN(27), 1+d.IntN(12), 1+d.IntN(28))
}

func money(cents int) string { return string(appendPrice(nil, cents)) }

// punctuation has what XML, CSV or JSON must escape, and letters of two and three bytes.
var punctuation = []string{", ", " & ", ` "`, "é", "ø ", " – ", " <", "; "}

// words is from one word to the most, of random letters.
func (d dice) words(most int) string {
	text := make([]byte, 0, 128)
	for i := range 1 + d.IntN(most) {
		if i > 0 && d.oneIn(10) {
			text = append(text, punctuation[d.IntN(len(punctuation))]...)
		} else if i > 0 {
			text = append(text, ' ')
		}
		letters := d.Uint64()
		for range 3 + d.IntN(8) {
			text = append(text, 'a'+byte(letters%26))
			letters /= 26
		}
	}
	return string(text)
}

var (
	xmlEscapes  = strings.NewReplacer("&", "&amp;", "<", "&lt;")
	csvEscapes  = strings.NewReplacer(`"`, `""`)
	jsonEscapes = strings.NewReplacer(`"`, `\"`, "\n", `\n`)
)

// jsonText writes a text of the dice as JSON, and an empty one as null.
func jsonText(text string) string {
	if text == "" {
		return "null"
	}
	return `"` + jsonEscapes.Replace(text) + `"`
}
