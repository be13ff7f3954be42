"""A degree-corrected, weighted stochastic block model, sized by description length."""

from ._select import MAX_BLOCKS, BlockModel, block_model

__all__ = ["MAX_BLOCKS", "BlockModel", "block_model"]
