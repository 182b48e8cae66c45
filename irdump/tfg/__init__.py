"""What the dialect means: op signatures, and the structure of graphs and functions."""
