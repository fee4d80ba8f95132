// Command glslc stands in for the shader compiler in the tests under Wine, since no package source has a Windows
// build of one. It has the test, at the address in VKSCRIPT_TEST_COMPILER, run Linux's glslc in the same folder.
package main

import (
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
)

func main() {
	folder, err := os.Getwd()
	if err != nil {
		log.Fatal(err)
	}
	answer, err := http.PostForm(os.Getenv("VKSCRIPT_TEST_COMPILER"), url.Values{"folder": {folder}, "argument": os.Args[1:]})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := io.Copy(os.Stderr, answer.Body); err != nil || answer.StatusCode != http.StatusOK {
		os.Exit(1)
	}
	_ = answer.Body.Close() // it has been read
}
