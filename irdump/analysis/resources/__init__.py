"""Who uses each stack, tensor array, variable or other resource."""
