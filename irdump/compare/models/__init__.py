"""What differs between two whole models: their weights, assets and all else that surrounds their graphs."""
