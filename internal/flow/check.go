package flow

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"time"
	_ "time/tzdata" // a cron's zone must not depend on the machine
)

// PlainName matches the names that a flow may give to itself, its targets and the like.
var PlainName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,63}$`)

// check finds keys that do not fit together, and fills in defaults that depend on other keys.
func (f *Flow) check() error {
	if !PlainName.MatchString(f.Name) {
		return f.At.Errorf("name must be up to 64 letters, digits, dots, dashes and underscores")
	}
	if len(f.Targets) == 0 {
		return f.At.Errorf("the flow needs at least one target")
	}
	faults := []error{f.checkSource(), f.Read.check(f), checkFields(f.Map), CheckPlugins(f, f)}
	for i := range f.Lookups {
		l := &f.Lookups[i]
		faults = append(faults, CheckPlugins(f, l))
		faults = append(faults, ExactlyOne(l.At, "lookup "+l.Name, kindsOf(l)...))
	}
	for i := range f.Targets {
		faults = append(faults, f.Targets[i].check(f))
	}
	faults = append(faults, f.Rejects.check(f, "rejects"), f.Notify.check(f, "notify"), f.Alert.check(f, "alert"))
	if f.Acknowledge != nil {
		faults = append(faults, f.Acknowledge.check(f, "acknowledge"))
	}
	return errors.Join(faults...)
}

func (f *Flow) checkSource() error {
	s := f.Source
	if s == nil {
		return nil
	}
	if err := CheckPlugins(f, s); err != nil {
		return err
	}
	if _, err := path.Match(s.Match, ""); err != nil {
		return s.At.Errorf("source.match %q is not a pattern such as *.xml", s.Match)
	}
	if _, err := time.LoadLocation(s.Timezone); err != nil {
		return s.At.Errorf("source.timezone %q is not a zone such as Europe/Berlin", s.Timezone)
	}
	if s.Every != 0 && s.Cron != "" {
		return s.At.Errorf("source has both every and cron; keep one")
	}
	return ExactlyOne(s.At, "source", kindsOf(s)...)
}

func (r *Read) check(f *Flow) error {
	faults := []error{CheckPlugins(f, r), r.Expect.Count.check("count")}
	for _, total := range r.Expect.Totals {
		faults = append(faults, total.Of.check("of"), total.Equals.check("equals"))
	}
	return errors.Join(faults...)
}

func (o *Operand) check(what string) error {
	if o == nil {
		return nil
	}
	return ExactlyOne(o.At, what, Alt("path", o.Path.Given()), Alt("expr", o.Expr.Given()))
}

func checkFields(fields []Field) error {
	var faults []error
	for _, f := range fields {
		if f.Each.Given() && f.Fields == nil {
			return f.At.Errorf("field %s has each, so it needs fields", f.Name)
		}
		if f.Join != nil && !f.Path.Given() {
			return f.At.Errorf(`field %s has join, so it needs path; in an expression write join(values("Path"), ", ")`, f.Name)
		}
		faults = append(faults, checkFields(f.Fields), ExactlyOne(f.At, "field "+f.Name,
			Alt("path", f.Path.Given()), Alt("expr", f.Expr.Given()), Alt("const", f.Const != nil),
			Alt("copy", f.Copy.Given()), Alt("fields", f.Fields != nil), Alt("go", f.Go.Given())))
	}
	return errors.Join(faults...)
}

func (o *Outlet) check(f *Flow, title string) error {
	if o == nil {
		return nil
	}
	o.Title = title
	kinds := kindsOf(o)
	wrongCount := o.At.Errorf("%s needs exactly one of %s", title, listed(kinds))
	switch len(given(kinds)) {
	case 0:
		// A plug-in that cannot be an outlet says so itself.
		return cmp.Or(CheckPlugins(f, o), wrongCount)
	case 1:
		return CheckPlugins(f, o)
	}
	return wrongCount
}

func (t *Target) check(f *Flow) error {
	what := "target " + t.Key
	t.Format = cmp.Or(t.Format, f.Read.Format)
	switch {
	case !PlainName.MatchString(t.Key):
		return t.At.Errorf("a target's name must be up to 64 letters, digits, dots, dashes and underscores")
	case t.Max != 0 && t.Per != PerDocument:
		return t.At.Errorf("%s has max, which needs per: document", what)
	case t.Per == PerPart && f.Read.Parts == nil:
		return t.At.Errorf("%s has per: part, which needs read.parts", what)
	case t.Set != nil && t.Envelope == "":
		return t.At.Errorf("%s has set, which needs envelope: source", what)
	}
	if err := CheckPlugins(f, t); err != nil {
		return err
	}
	return errors.Join(t.Outlet.check(f, what), t.Archive.check(f, what+"'s archive"),
		checkFields(t.Map), checkFields(t.Set), checkFields(t.Header), checkFields(t.Trailer))
}
