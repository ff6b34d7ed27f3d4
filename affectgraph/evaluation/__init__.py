"""Score a memory on labelled data, in a scratch store. The names here are for adapters."""

from affectgraph.evaluation.protocol import Adapter, Felt, Plan, Recalled, Written

__all__ = ["Adapter", "Felt", "Plan", "Recalled", "Written"]
