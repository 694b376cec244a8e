// Command receiver stands in for the other system. It prints each message with its signature.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
)

func main() { log.Fatal(http.ListenAndServe("127.0.0.1:8099", http.HandlerFunc(show))) }

func show(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Printf("signed %.8s: %s", r.Header.Get("X-Signature"), body)
}
