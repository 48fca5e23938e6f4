"""Drawing a search towards the translations of similar training sources (Zhang et al. 2018).

A piece of such a translation is favoured: the more so, the more similar its source is, and the more
of the pieces before it the hypothesis has just written. No model needs training for this.

Shapes: B sentences, k hypotheses for each, M pieces of a sentence's matches, V the vocabulary.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from mtloom.nmt.fuzzy_matches import Matches
from mtloom.text.vocabulary import EOS

# A piece's log probability gains STRENGTH * pull * (ALONE + the pieces that lead up to it).
STRENGTH, ALONE, LONGEST_LEAD = 3, 2, 3


class Guide:
    def __init__(self, matches: Matches, weight: float, device: torch.device) -> None:
        self.pieces = torch.from_numpy(matches.pieces).to(device)[:, None]  # [B, 1, M]
        self.pulls = torch.from_numpy(matches.pulls).to(device)[:, None] * (STRENGTH * weight)
        # [B, k, M]: how many of a hypothesis's last pieces are those that end at each place
        self.leads = torch.zeros_like(self.pieces)

    def step(self, choices: Tensor, tokens: Tensor, parents: Tensor) -> Tensor:
        """New log probabilities for `choices` [B, k, V]. The rest is as in `Decoding.step`."""
        k = tokens.size(1)
        leads = self.leads.expand(-1, k, -1).take_along_dim(parents[..., None], 1)
        self.leads = (F.pad(leads[..., :-1], (1, 0)) + 1) * (self.pieces == tokens[..., None])
        following = self.pieces[..., 1:].expand(-1, k, -1)
        # Every match ends, so that alone is no reason to.
        reasons = ALONE * (following != EOS) + self.leads[..., :-1].clamp(max=LONGEST_LEAD)
        favoured = choices.gather(2, following) + self.pulls[..., 1:] * reasons
        return choices.scatter_reduce_(2, following, favoured, "amax").log_softmax(-1)

    def shrink(self, shrunk: Callable[[Tensor], Tensor]) -> None:
        self.pieces, self.pulls, self.leads = map(shrunk, (self.pieces, self.pulls, self.leads))
