"""What a run keeps: the store and the manifests."""
