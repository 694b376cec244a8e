package flow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var addressKey = regexp.MustCompile(`^(.+?)\.(dir(\.path)?|(s3|sftp)(\.url)?|http\.url|amqp\.(queue|exchange)|email\.to)$`)

// noteAddress keeps a scalar that says where an outlet's messages go.
func (d *decoder) noteAddress(written string) {
	match := addressKey.FindStringSubmatch(strings.Join(d.keys, "."))
	if match == nil || secretInURL.MatchString(written) {
		return
	}
	if strings.HasSuffix(match[0], ".http.url") {
		written = maskTokens(written)
	}
	if d.flow.addresses == nil {
		d.flow.addresses = map[string]string{}
	}
	d.flow.addresses[match[1]] = strings.TrimSpace(d.flow.addresses[match[1]] + " " + written)
}

// Describe says where a message of the outlet at a place such as targets.books goes. It leaves the environment's
// values out: they may be secret, and may have been others in the process that sent it.
func (f *Flow) Describe(place string, o *Outlet, v *Variables) string {
	address := f.addresses[place]
	switch {
	case o == nil:
		return ""
	case o.HTTP != nil:
		url, _ := ParseTemplate(address) // it was read once already
		return strings.ToUpper(cmp.Or(o.HTTP.Method, "POST")) + " " + url.Expand(v, func(_, value string) string { return value })
	case o.Dir != nil && !reference.MatchString(address):
		address = string(o.Dir.Path)
	}
	return o.Kinds()[0] + " " + address
}

// Folder says where the outlet at a place keeps its files, to the person who runs the flow. A local path is given
// whole. Another address is given as the flow spells it, because its variables may hold a password.
func (f *Flow) Folder(place string, o *Outlet) string {
	if o.Dir != nil {
		return string(o.Dir.Path)
	}
	return strings.TrimSpace(f.Describe(place, o, nil))
}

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
