"""The C99 runtime for actions: its export, and running it on an emulated board."""
