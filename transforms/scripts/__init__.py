"""Transform scripts: how they are run, how a strategy writes one, and how a user's finds its kernel."""
