from benchmark.models.viewwalk.method import ViewWalk

__all__ = ["ViewWalk"]
