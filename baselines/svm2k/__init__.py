from benchmark.baselines.svm2k.method import SVM2K

__all__ = ["SVM2K"]
