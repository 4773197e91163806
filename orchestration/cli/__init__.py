"""The `berka` command. `app` declares it, and the other modules do the work of its subcommands."""
