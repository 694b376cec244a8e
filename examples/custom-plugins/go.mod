module example.com/custom-plugins

go 1.26.8

require example.com/tranche v0.0.0

replace example.com/tranche => ../..
