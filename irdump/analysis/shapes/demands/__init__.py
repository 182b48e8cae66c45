"""What TensorFlow's shape functions demand of a node, beyond what the rules need to work out its results.

Kernels often take what these refuse, such as a vector of one element for a scalar. So a demand counts only where the
loader runs the shape function, and it has no effect on inferred shapes.
"""
