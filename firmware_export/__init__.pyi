from .cost import node_budget as node_budget
from .export import export_model as export_model
from .verification import verify as verify
