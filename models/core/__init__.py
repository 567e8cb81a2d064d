"""What the methods share: scaling, stacked layers, the trainer and the hardware."""
