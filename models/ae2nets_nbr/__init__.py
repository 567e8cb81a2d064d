from benchmark.models.ae2nets_nbr.method import AE2NetsNbr

__all__ = ["AE2NetsNbr"]
