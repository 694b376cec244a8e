// Command starter is Tranche's starter with this module's connector and format.
package main

import (
	_ "example.com/custom-plugins/pairs"
	_ "example.com/custom-plugins/webhook"
	"example.com/tranche/starter/cli"
)

func main() { cli.RunStarter(nil) }
