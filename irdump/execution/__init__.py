"""The execution state: a graph that can grow, and the pipeline that prepares it for running."""
