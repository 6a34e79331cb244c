"""Programs that are known by their subcommands: tables of rules, and general rules for the verbs that they miss."""
