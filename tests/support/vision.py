"""How different colours look, to normal vision and without one kind of cone."""

import numpy as np
from scipy.spatial.distance import pdist

# Machado, Oliveira and Fernandes (2009), at full severity, on linear sRGB.
EYES = {
    "normal": np.eye(3),
    "protanopia": [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    "deuteranopia": [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.011820, 0.042940, 0.968881]],
    "tritanopia": [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.303900]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def linear_rgb(colors):
    unit = np.array([list(bytes.fromhex(color[1:])) for color in colors]) / 255
    return np.where(unit <= 0.04045, unit / 12.92, ((unit + 0.055) / 1.055) ** 2.4)


def cielab(colors, eye="normal"):
    """CIELAB, so that the check does not share the palette's own colour space."""
    xyz = np.clip(linear_rgb(colors) @ np.transpose(EYES[eye]), 0, 1) @ TO_XYZ.T / TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 4 / 29).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def closest_pair(colors, eye="normal"):
    """The least ΔE among these colours. About 2.3 is just noticeable."""
    return pdist(cielab(colors, eye)).min()


def contrast(colors, background):
    """The WCAG contrast ratio of each colour."""
    ours, theirs = (linear_rgb(each) @ TO_XYZ[1] + 0.05 for each in (colors, [background]))
    return np.maximum(ours / theirs, theirs / ours)
