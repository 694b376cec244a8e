package format

import "fmt"

// FitBytes is about how much of a text shows which flow it belongs to.
const FitBytes = 1 << 20

// Fit is how well a file suits a flow. Of the flows that share an inbox, the one with the highest level gets the file.
type Fit struct {
	Level Level
	// Why says what speaks against the file, if the level is No.
	Why string
}

// Level is the strength of a Fit. Levels are compared across formats, so each must keep to their meaning.
type Level int

// The levels, from the lowest.
const (
	// No means that the file is not the flow's.
	No Level = iota
	// Possibly means that nothing speaks against the file, but that it shows only some of what the flow names, or none.
	Possibly
	// Plainly means that the file shows what the flow names, such as the path to its transactions or its columns.
	Plainly
)

// Misfit returns a Fit of level No.
func Misfit(format string, args ...any) Fit { return Fit{Why: fmt.Sprintf(format, args...)} }
