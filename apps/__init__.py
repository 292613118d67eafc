"""Programs that are built on the compiler, a folder for each. The commands in tools/ start them."""
