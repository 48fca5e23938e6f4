"""Linear layers for inference on an x86 CPU, with weights laid out once as oneDNN reads them.

`F.linear` lays them out anew in each call, which for a few rows costs as much as the product.
"""

import torch
from torch import Tensor, nn

USUAL_ROWS = 256
INSTRUCTIONS = {torch.float32: "avx2", torch.bfloat16: "avx512_bf16"}


class PackedLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), USUAL_ROWS)
        self.bias = None if bias is None else bias.detach()

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self.packed, self.bias, "none", [], "")


def can_pack(weight: Tensor) -> bool:
    native = torch.cpu.get_capabilities().get(INSTRUCTIONS.get(weight.dtype, ""), False)
    return native and weight.is_cpu and torch.backends.mkldnn.is_available()


def pack_linears(model: nn.Module) -> None:
    """Swap the layers of a model that is on its device. It can then no longer train or be saved."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and can_pack(child.weight):
                setattr(parent, name, PackedLinear(child.weight, child.bias))
