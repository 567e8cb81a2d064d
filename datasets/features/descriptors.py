"""Image descriptors that stand in for the papers' unpublished feature code. Images are (images, side, side) in 0..1."""

import io

import numpy as np
from PIL import Image
from scipy import fft
from skimage.feature import hog

ENVELOPE = 0.56  # the Gaussian's width in wavelengths: a bandwidth of one octave


def decode(data: bytes, side: int) -> np.ndarray:
    with Image.open(io.BytesIO(data)) as image:
        return np.asarray(image.convert("L").resize((side, side), Image.Resampling.BICUBIC), np.float32) / 255


def gabor(images: np.ndarray, wavelength: int, orientations: int, grid: int) -> np.ndarray:
    """Gabor magnitudes with reflected borders, averaged over a grid × grid of cells for each orientation."""
    side = images.shape[1]
    sigma = ENVELOPE * wavelength
    reach = int(np.ceil(3 * sigma))
    size = (fft.next_fast_len(side + 2 * reach, real=True),) * 2
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    angles = np.pi * np.arange(orientations)[:, None, None] / orientations
    phase = 2j * np.pi * (x * np.cos(angles) + y * np.sin(angles)) / wavelength
    kernels = np.exp(phase - (x**2 + y**2) / (2 * sigma**2)) / (2 * np.pi * sigma**2)
    filters = fft.fft2(kernels, size).astype(np.complex64)
    pool = np.repeat(np.eye(grid, dtype=np.float32), side // grid, axis=1) / (side // grid)  # (grid, side)
    inside = slice(2 * reach, 2 * reach + side)
    features = np.empty((len(images), orientations, grid, grid), np.float32)
    for image, cells in zip(images, features, strict=True):
        spectrum = fft.fft2(np.pad(image, reach, mode="symmetric"), size)
        rows = fft.ifft(spectrum * filters, overwrite_x=True)[..., inside]
        cells[:] = pool @ np.abs(fft.ifft(rows, axis=1)[:, inside]) @ pool.T
    return features.reshape(len(images), -1)


def describe(view: str, images: np.ndarray) -> np.ndarray:
    """The view that a card calls by this name."""
    if view == "intensity":
        return images.reshape(len(images), -1)
    if view == "Gabor":
        return gabor(images, 4, orientations=4, grid=32)
    if view == "GIST":
        return np.hstack([gabor(images, wavelength, orientations=8, grid=4) for wavelength in (4, 8, 16, 32)])
    if view == "HOG":
        return np.stack(
            [hog(each, orientations=9, pixels_per_cell=(16, 16), cells_per_block=(2, 2)) for each in images]
        )
    raise ValueError(f"there is no descriptor called {view}")
