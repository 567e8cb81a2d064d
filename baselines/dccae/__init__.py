from benchmark.baselines.dccae.method import DCCAE

__all__ = ["DCCAE"]
