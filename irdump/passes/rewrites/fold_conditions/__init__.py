"""The `fold-conditions` pass: `deciding` finds the constant conditions, and `switches` and `driver` rewrite."""
