// Command custom-plugins is Tranche's worker with this module's connector and format.
package main

import (
	_ "example.com/custom-plugins/pairs"
	_ "example.com/custom-plugins/webhook"
	"example.com/tranche/service"
)

func main() { service.RunWorker(nil) }
