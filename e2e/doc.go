// Package e2e tests tensile through what users touch: the command line, real HTTP and a browser.
package e2e
