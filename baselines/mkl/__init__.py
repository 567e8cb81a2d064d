from benchmark.baselines.mkl.method import MKL

__all__ = ["MKL"]
