package cli

import (
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/temporal/cluster"
)

// watchLink is a link to a document in the web UI of a cluster that the command is connected to.
type watchLink struct {
	cluster  *cluster.Cluster
	document string
}

// sayWhereToWatch prints the link to a document that the command is about to wait for.
func (c *console) sayWhereToWatch(connected *cluster.Cluster, d *document.Document) {
	link := connected.UI().Link(d.ID)
	if link == "" {
		return
	}
	c.watched.Store(&watchLink{cluster: connected, document: d.ID})
	if connected.Hosting() {
		c.say("Watch %s at %s while this command runs", d.ID, link)
	} else {
		c.say("Watch %s at %s", d.ID, link)
	}
}

// sayIfLinkEnds is called as the command ends, and takes the web UI with it if it is the host.
func (c *console) sayIfLinkEnds() {
	link := c.watched.Load()
	if link != nil && (link.cluster.Hosting() || cluster.FindUI(c.DataDir).Down) {
		c.say("The web UI ends with this command. %s", howToSee(link.document))
	}
}

// howToSee says how to get to a document's page once no process hosts the web UI.
func howToSee(id string) string {
	return "To see the document there, leave worker running and open the link from: starter ui " + id
}
