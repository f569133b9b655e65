// Package relay gives a confined command TCP to named hosts, and nothing else of the network.
package relay
