// Checks a checkpoint and proofs, given as JSON on standard input, with Go's checksum-database packages.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type input struct {
	Key, Checkpoint string
	Leaves          [][]byte
	Inclusion       []tlog.RecordProof
	Older           []struct {
		Checkpoint string
		Proof      tlog.TreeProof
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func open(text string, key note.Verifier) (int64, tlog.Hash) {
	lines := strings.Split(must(note.Open([]byte(text), note.VerifierList(key))).Text, "\n")
	return must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
}

func main() {
	var in input
	check(json.NewDecoder(os.Stdin).Decode(&in))
	key := must(note.NewVerifier(in.Key))
	size, root := open(in.Checkpoint, key)
	for index, leaf := range in.Leaves {
		check(tlog.CheckRecord(in.Inclusion[index], size, root, int64(index), tlog.RecordHash(leaf)))
	}
	for _, older := range in.Older {
		oldSize, oldRoot := open(older.Checkpoint, key)
		check(tlog.CheckTree(older.Proof, size, root, oldSize, oldRoot))
	}
	fmt.Println(len(in.Leaves), len(in.Older))
}
