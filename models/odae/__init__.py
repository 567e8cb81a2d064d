from benchmark.models.odae.method import ODAE, voc_space

__all__ = ["ODAE", "voc_space"]
