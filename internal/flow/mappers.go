package flow

import "slices"

// GoMappers returns the names of the Go mappers that the flow calls, sorted.
func (f *Flow) GoMappers() []string {
	names := goMappers(f.Map)
	for _, t := range f.Targets {
		names = append(names, goMappers(slices.Concat(t.Map, t.Set, t.Header, t.Trailer))...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func goMappers(fields []Field) (names []string) {
	for _, field := range fields {
		names = append(names, goMappers(field.Fields)...)
		if field.Go.Given() {
			names = append(names, field.Go.Text)
		}
	}
	return names
}
