from benchmark.baselines.dcca.method import DCCA

__all__ = ["DCCA"]
