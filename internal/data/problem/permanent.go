package problem

import (
	"fmt"
	"runtime/debug"
)

// Permanent is an error of Tranche's own that trying again will not cure. It holds the document.
type Permanent struct {
	// Cause is one line for the operator.
	Cause string
	// Stack says where a panic happened.
	Stack []byte
}

func (p *Permanent) Error() string { return p.Cause }

// Panicked turns what recover returned into an error. Call it in the deferred function, where the stack still shows
// where the panic happened.
func Panicked(cause any) *Permanent {
	return &Permanent{Cause: fmt.Sprintf("the program panicked: %v", cause), Stack: debug.Stack()}
}

// Guard calls do, and returns a panic in it as an error. It is for a plug-in's code on a goroutine where a panic would
// end the process, and with it every other document.
func Guard(do func() error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = Panicked(cause)
		}
	}()
	return do()
}
