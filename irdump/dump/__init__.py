"""The sink, the dump config and the dumper hook."""
