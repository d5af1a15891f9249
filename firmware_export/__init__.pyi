from .cost import node_budget as node_budget
from .export import export_model as export_model
from .node.flashing import flash as flash
from .node.serial_node import verify_node as verify_node
from .own_network import export_network as export_network
from .verification import verify as verify
