// Package integ holds the scenario tests, which drive the real handler through a played
// CloudFormation against the simulator.
package integ
