//go:build !unix

package launch

import "errors"

func runProcess(string, []string, []string) (int, error) {
	return 0, errors.New("agents can be run only on Linux and macOS")
}
