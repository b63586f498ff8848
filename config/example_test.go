package config_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/loader/loader/config"
)

// This builds a job's settings, writes them as JSON, and then validates a mistake.
func Example() {
	settings := config.Settings{
		Tuning: config.Tuning{Memory: 512 << 20},
		Input:  config.Input{Files: []string{"feed.tsv"}, Delimiter: '\t'},
		Target: config.Target{Table: "products", Mode: config.Sync, MaxDeletes: config.Percent(5)},
	}
	text, err := json.Marshal(settings)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(text))

	settings.Mode = "upsert"
	fmt.Println(settings.Validate())
	// Output:
	// {"Memory":"512MB","Files":["feed.tsv"],"Delimiter":"tab","Table":"products","Mode":"sync","MaxDeletes":"5%"}
	// --mode cannot be "upsert" (use merge, sync, append, replace)
}
