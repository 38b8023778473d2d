import struct

import numpy as np
import pytest

from embedding_widget._scene.frames import encode_frame, pack_mask, unpack_mask


@pytest.fixture
def positions():
    positions = np.random.default_rng(0).normal([5, -80], [1, 40], (500, 2)).astype(np.float32)
    positions[[0, 77]] = np.nan
    return positions


def test_a_full_frame_is_exact(positions):
    frame = encode_frame(positions, sequence=9, map_id=2, coarse=False)
    assert struct.unpack_from("<4I4f", frame) == (9, 2, 500, 4, *np.nanmin(positions, 0), *np.nanmax(positions, 0))
    np.testing.assert_array_equal(np.frombuffer(frame, "<f4", offset=40).reshape(-1, 2), positions)


def test_a_coarse_frame_is_within_half_a_step(positions):
    frame = encode_frame(positions, sequence=1, map_id=1, coarse=True)
    low, high = np.frombuffer(frame, "<f4", 4, offset=16).reshape(2, 2).astype(float)
    steps = np.frombuffer(frame, "<u2", offset=40).reshape(-1, 2)
    np.testing.assert_array_equal(steps == 65535, np.isnan(positions))
    assert np.nanmax(np.abs(low + (high - low) * steps / 65534 - positions) / (high - low)) < 0.51 / 65534


def test_a_flat_map_can_be_coarse():
    frame = encode_frame(np.ones((4, 2), np.float32), sequence=1, map_id=1, coarse=True)
    assert frame[40:] == bytes(16)


def test_the_bitmask_puts_row_0_in_the_lowest_bit():
    mask = np.isin(np.arange(10), [0, 2, 9])
    assert pack_mask(mask) == bytes([0b101, 0b10])
    np.testing.assert_array_equal(unpack_mask(bytes([0b101, 0b11111110]), 10), mask)
    with pytest.raises(ValueError, match="takes 2 bytes, not 1"):
        unpack_mask(b"\x00", 10)
