package fragments

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/transform"

	"example.com/tranche/internal/codec"
	"example.com/tranche/internal/format/xml/xmlscan"
)

var errBound = errors.New("the search reached its bound")

// ordering is the state of one call of Order: its result, the work and memory that it has used, and its buffers. Its
// methods record an error in err instead of returning it, and the first one stops all work.
type ordering struct {
	Options
	ctx    context.Context
	result Result
	err    error

	work, checked int64
	memory        int
	verdicts      map[string]verdict

	outlines map[outlineKey][][]byte
	decoders map[codec.Encoding]transform.Transformer
	scanner  xmlscan.Scanner
	text     []byte
	gaps     []int
}

// verdict is what Accept said of an order.
type verdict struct {
	ok     bool
	reason string
}

// begin starts work on another set of fragments. If the last set reached a bound, this one still gets half of the work
// allowance.
func (o *ordering) begin() {
	if errors.Is(o.err, errBound) {
		o.err = nil
		o.work = o.work / 2
	}
	o.memory = 0
	o.outlines = map[outlineKey][][]byte{}
	o.decoders = map[codec.Encoding]transform.Transformer{}
}

// fail records err, and reports whether work has stopped.
func (o *ordering) fail(err error) bool {
	if o.err == nil {
		o.err = err
	}
	return o.err != nil
}

// bound stops the work because it has reached the bound that is described.
func (o *ordering) bound(format string, args ...any) {
	o.fail(fmt.Errorf("%w of "+format, append([]any{errBound}, args...)...))
}

// spend counts work, and reports whether to go on.
func (o *ordering) spend(units int) bool {
	before := o.work
	o.work += int64(units)
	if o.work > maxWork {
		o.bound("steps")
	} else if before>>24 != o.work>>24 {
		o.fail(o.ctx.Err())
	}
	return o.err == nil
}

// reserve counts memory, and reports whether to go on.
func (o *ordering) reserve(bytes int) bool {
	o.memory += bytes
	if o.memory > maxMemory {
		o.bound("%d MiB of text around the cuts", maxMemory>>20)
	}
	return o.err == nil
}

// accept calls Accept, unless it has already judged the same bytes in the same order.
func (o *ordering) accept(order []Fragment) verdict {
	var key strings.Builder
	for _, p := range order {
		key.WriteString(p.Summary.SHA256[:16])
	}
	if v, ok := o.verdicts[key.String()]; ok {
		return v
	}
	size := sizeOf(order)
	n := o.result.Checks
	if n >= MaxChecks || n >= MinChecks && o.checked+size > MaxCheckedBytes {
		o.bound("%d orders read in full", n)
	}
	if o.fail(o.ctx.Err()) {
		return verdict{}
	}
	o.result.Checks++
	o.checked += size
	ok, reason, err := o.Accept(o.ctx, order)
	if o.fail(err) {
		return verdict{}
	}
	o.verdicts[key.String()] = verdict{ok, reason}
	return verdict{ok, reason}
}

func (o *ordering) deliver(fragments []Fragment, basis Basis) {
	o.result.Documents = append(o.result.Documents, Document{fragments, basis})
}

// listed names the first few of a list.
func listed[T any](list []T) string {
	const shown = 8
	var names []string
	for _, item := range list[:min(len(list), shown)] {
		names = append(names, fmt.Sprint(item))
	}
	if len(list) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(list)-shown)
	}
	return strings.Join(names, ", ")
}
