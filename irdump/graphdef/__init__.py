"""The importer and the exporter."""
