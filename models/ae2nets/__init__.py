from benchmark.models.ae2nets.method import AE2Nets

__all__ = ["AE2Nets"]
