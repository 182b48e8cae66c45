"""The built-in passes: a file each, or a folder for one that needs several."""
