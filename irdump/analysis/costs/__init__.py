"""What a model costs: the multiply-adds of each node, and the weights that it reads."""

from irdump.analysis.costs.cost import FREE, Cost, Gap, total
from irdump.analysis.costs.counting import Costs, Invocation, serving_signature

__all__ = ["FREE", "Cost", "Costs", "Gap", "Invocation", "serving_signature", "total"]
