"""Dirichlet opinions, their fusion by Dempster's rule, and their loss.

An opinion is kept as its *log-evidence*, ``log(1 + e/K)`` for evidence ``e`` on each of K classes
(the last axis). In that form Dempster's rule is a sum, and an absent layer is a row of zeros.
"""

import math

import torch
from torch import Tensor


def log_evidence(logits: Tensor) -> Tensor:
    return torch.log1p(torch.nn.functional.softplus(logits) / logits.shape[-1])


def fuse(opinions: Tensor) -> Tensor:
    """Dempster's rule over the layers, which are the last axis but one."""
    return opinions.sum(dim=-2)


def belief_and_uncertainty(opinions: Tensor) -> tuple[Tensor, Tensor]:
    """``b = e / S`` and ``u = K / S``, where ``S = Σ (e + 1)``."""
    classes = opinions.shape[-1]
    evidence = classes * torch.expm1(opinions)
    strength = evidence.sum(dim=-1) + classes
    return evidence / strength[..., None], classes / strength


def dirichlet_loss(opinions: Tensor, truth: Tensor, kl_weight: float) -> Tensor:
    """Expected cross-entropy plus the weighted KL of misleading evidence; `truth` is one-hot."""
    classes = opinions.shape[-1]
    # Fused evidence is a product over layers, and the KL a difference of large log-gammas.
    alpha = classes * torch.expm1(opinions.double()) + 1
    error = torch.digamma(alpha.sum(dim=-1)) - torch.digamma((alpha * truth).sum(dim=-1))
    misleading = torch.where(truth > 0, 1.0, alpha)
    strength = misleading.sum(dim=-1)
    kl = (
        torch.lgamma(strength)
        - math.lgamma(classes)
        - (strength - classes) * torch.digamma(strength)
        + ((misleading - 1) * torch.digamma(misleading) - torch.lgamma(misleading)).sum(dim=-1)
    )
    return error + kl_weight * kl
