package pipeline

import (
	"context"
	"maps"
	"slices"

	"example.com/tranche/internal/data/lookup"
	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/split"
)

// rowLookup is a lookup whose rows are in the document itself.
type rowLookup struct {
	lookup.Lookup
	paths      lookup.RowPaths
	projection *split.Projection
}

// compileLookups checks the paths of all lookups from the document, and prepares the lookups that expressions use.
func (p *Pipeline) compileLookups() error {
	for _, l := range p.program.Lookups {
		used := slices.Contains(p.program.Tables, l.Name)
		if used && l.Service != nil {
			p.services = append(p.services, l)
		}
		if l.Rows == nil {
			continue
		}
		paths, err := p.compileRowPaths(l.Name, l.Rows)
		if err != nil {
			return err
		}
		if !used {
			continue
		}
		projection := p.plan.Project(0, MaxLookup)
		projection.Keep(0, paths.Each, 0)
		projection.Keep(0, paths.Each.Join(paths.Key), split.Content)
		projection.Keep(0, paths.Each.Join(paths.Value), split.Content)
		p.lookups = append(p.lookups, &rowLookup{Lookup: l, paths: paths, projection: projection})
	}
	return nil
}

func (p *Pipeline) compileRowPaths(name string, rows *lookup.Rows) (paths lookup.RowPaths, err error) {
	paths.Each, err = p.syntax.Compile(rows.Each)
	if err != nil {
		return paths, err
	}
	if !paths.Each.Absolute {
		return paths, rows.Each.At.Errorf("lookup %s: each must start at the root, as in /Batch/Codes/Code", name)
	}
	if err := p.checkPath(nil, paths.Each, rows.Each.At); err != nil {
		return paths, err
	}
	paths.Key, err = p.compilePath(paths.Each.Steps, rows.Key)
	if err != nil {
		return paths, err
	}
	paths.Value, err = p.compilePath(paths.Each.Steps, rows.Value)
	return paths, err
}

// StartLookups makes the services of the flow's lookups. Its error is a mistake in their settings.
func (p *Pipeline) StartLookups() error { return lookup.Start(p.program.Lookups) }

// StandInLookups has other services answer the flow's lookups, in place of StartLookups.
func (p *Pipeline) StandInLookups(byName map[string]lookup.Service) {
	lookup.StandIn(p.program.Lookups, byName)
}

// HasServices reports whether Close has anything to free.
func (p *Pipeline) HasServices() bool {
	return slices.ContainsFunc(p.program.Lookups, func(l lookup.Lookup) bool { return l.Service != nil })
}

// Close frees the connections of the flow's lookups. No call on a document may be under way.
func (p *Pipeline) Close() error { return lookup.Close(p.program.Lookups) }

// lookupTables returns the tables from the document, which all its sessions share. They are all that counts, totals and
// the framing of messages can use.
func (d *Document) lookupTables(ctx context.Context) (map[string]mapping.Table, error) {
	if d.pipeline.lookups == nil {
		return nil, nil
	}
	return d.tables.get(struct{}{}, func() (map[string]mapping.Table, error) {
		tables := map[string]mapping.Table{}
		for _, l := range d.pipeline.lookups {
			tree, err := d.index.Whole(ctx, l.projection)
			if err != nil {
				return nil, err
			}
			tables[l.Name] = l.Rows.Read(tree, l.paths)
		}
		return tables, nil
	})
}

// openLookups readies the session to map transactions: it gives the run the document's tables, and an empty cache for
// each service. The caller must check lookupErr before it uses a result of the run, and defer closeLookups.
func (s *session) openLookups(ctx context.Context) (err error) {
	s.run.Tables, err = s.document.lookupTables(ctx)
	if err != nil || s.services == nil {
		return err
	}
	tables := map[string]mapping.Table{}
	maps.Copy(tables, s.run.Tables)
	for _, service := range s.services {
		cache := lookup.NewCache(ctx, service)
		s.caches = append(s.caches, cache)
		tables[service.Name] = cache.Find
	}
	s.run.Tables = tables
	return nil
}

// closeLookups drops the caches, which must not stay with the session in the pool.
func (s *session) closeLookups() {
	s.caches = nil
	s.run.Tables = nil
}

// lookupErr returns the failure of a service, or nil. After one, the run's problems are not the data's.
func (s *session) lookupErr() error {
	for _, cache := range s.caches {
		if err := cache.Err(); err != nil {
			return err
		}
	}
	return nil
}
