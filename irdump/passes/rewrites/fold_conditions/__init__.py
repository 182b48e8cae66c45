"""The `fold-conditions` pass: `deciding` finds the constant conditions, and `rewriting` removes them."""
