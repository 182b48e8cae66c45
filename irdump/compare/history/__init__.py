"""Which pass of a dump folder changed what."""
