import base64
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from support.contents import agreement, as_bytes, as_files, discs, messages
from support.tables import TABLE_KINDS, flowers, held, noticed, shares

from embedding_widget._data.fingerprint import fingerprint
from embedding_widget._data.read import read_table
from embedding_widget._scene.details import RowDetails

PICTURES, COLORS = discs()
BYTES = [as_bytes(picture) for picture in PICTURES]


def read(data, **options):
    return read_table(data, **{"encoder": "builtin", **options})


def shown(cell, side=128):
    [url] = RowDetails(read_table(flowers(3)), images=[cell, BYTES[0], BYTES[0]]).images(np.arange(1), side)
    return url and Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def test_every_form_gives_one_map(tmp_path):
    paths, expected = as_files(PICTURES, tmp_path), held(read(PICTURES))
    assert agreement(expected, COLORS) == 1
    records = [{"bytes": cell, "path": None} for cell in BYTES[:9]] + [
        {"bytes": None, "path": each} for each in paths[9:]
    ]
    mixed = [*paths[:10], *BYTES[10:20], *PICTURES[20:]]
    for data in (paths, list(map(str, paths)), BYTES, records, mixed, list(map(np.asarray, PICTURES))):
        table = read(data)
        assert_array_equal(held(table), expected)
        assert_allclose(table.encode(data[3]), expected[3:4], atol=1e-6)
        assert_allclose(table.encode(data[3:5]), expected[3:5], atol=1e-6)
        assert RowDetails(table).row(25)["image"].startswith("data:image/jpeg")
    assert_array_equal(held(read(pd.DataFrame({"color": COLORS, "photo": pd.Series(mixed)}))), expected)


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
@pytest.mark.parametrize(
    "cells", [BYTES, [{"bytes": cell, "path": "a.png"} for cell in BYTES]], ids=["bytes", "records"]
)
def test_a_column_of_pictures_is_mapped_and_shown(make, cells):
    frame = messages(30).assign(path=[f"gone/{row}.jpg" for row in range(30)], photo=cells)
    table = read_table(make(frame), encoder="builtin")
    details = RowDetails(table)
    assert (table.features, table.picture_column, details.pictures_were_asked_for) == (["photo"], "photo", True)
    assert [title for title, _ in details.row(0)["fields"]] == ["topic", "text", "path", "rating"]
    assert shares(table.reread(features=["text", "photo"])) == pytest.approx({"text": 0.5, "photo": 0.5}, abs=0.01)
    details = RowDetails(read_table(make(flowers(30).assign(photo=cells))))
    assert (details.has_images, details.pictures_were_asked_for) == (True, False)


@pytest.mark.parametrize("mode", ["RGBA", "P", "CMYK", "L", "LA", "1", "I;16", "F"])
def test_modes(mode):
    picture = PICTURES[0].resize((64, 64))
    plain = picture if mode in ("RGBA", "P", "CMYK") else picture.convert("L")
    deep = Image.fromarray(np.asarray(plain.convert("L")).astype(np.uint16) * 257)
    other = deep if mode == "I;16" else plain.convert(mode)
    error = np.asarray(shown(as_bytes(other, "TIFF")), float) - np.asarray(plain.convert("RGB"))
    assert np.abs(error.mean(axis=(0, 1))).max() < 6


@pytest.mark.parametrize(("ink", "ground"), [("black", 255), ("white", 0)])
def test_a_drawing_shows_on_its_transparent_ground(ink, ground):
    picture = Image.new("RGBA", (20, 20))
    picture.paste(ink, (5, 5, 15, 15))
    assert np.asarray(shown(picture))[[0, 10], [0, 10], 0].tolist() == [ground, 255 - ground]


def test_a_photo_is_turned_upright_and_loses_its_tags():
    upright, tags = Image.new("RGB", (400, 800), "white"), Image.Exif()
    upright.paste("black", (0, 0, 400, 200))
    tags[0x0112], tags[0x010F] = 6, "A camera"
    stored = as_bytes(upright.rotate(90, expand=True), "JPEG", exif=tags)
    for cell in (stored, Image.open(io.BytesIO(stored))):
        picture = shown(cell, 64)
        assert picture.size == (32, 64)
        assert picture.getpixel((16, 4))[0] < 20 < 235 < picture.getpixel((16, 60))[0]
        assert not picture.getexif()


def test_each_fault_is_named_with_its_rows(tmp_path):
    (tmp_path / "broken.png").write_text("not a picture")
    huge = as_bytes(Image.new("1", (9000, 9000)))
    faulty = [
        tmp_path / "gone.png",
        tmp_path / "broken.png",
        "https://example.invalid/a.png",
        None,
        huge,
        BYTES[0][:99],
    ]
    table = read([*BYTES, *faulty])
    assert_array_equal(table.usable, [*range(30), 35])
    assert agreement(held(table)[:30], COLORS) == 1
    causes = ["does not exist", "cannot be read", "not fetched", "no picture", "80 million pixels", "cannot be read"]
    for row, cause in enumerate(causes, 30):
        assert noticed(table, f"row {row} ", cause)
    assert RowDetails(table).images(np.arange(30, 36)) == [None] * 6
    for cell in (faulty[0], faulty[-1]):
        with pytest.raises(ValueError, match="In new row 0"):
            table.encode(cell)


@pytest.mark.parametrize(
    ("form", "cause"), [("gone/{}.jpg", "not exist"), ("https://example.invalid/{}.jpg", "not fetched")]
)
def test_pictures_that_cannot_be_had_are_refused(form, cause):
    cells = [form.format(row) for row in range(30)]
    for data in (cells, pd.DataFrame({"color": COLORS, "photo": cells})):
        with pytest.raises(ValueError, match=cause):
            read_table(data)
    table = read_table(flowers(30).assign(photo=cells))
    assert not RowDetails(table).has_images
    with pytest.raises(ValueError, match=cause):
        RowDetails(table, images="photo")


@pytest.mark.parametrize(("images", "message"), [("a", "no pictures"), ("kidn", "'kind'"), (BYTES[:7], "7 pictures")])
def test_bad_images_are_refused(images, message):
    with pytest.raises(ValueError, match=message):
        RowDetails(read_table(flowers(30)), images=images)


def test_files_are_read_once_unless_they_change(tmp_path, monkeypatch):
    seen = []

    def mean_colors(pictures):
        seen.extend(pictures)
        return [np.asarray(picture).mean(axis=(0, 1)) for picture in pictures]

    monkeypatch.chdir(tmp_path)
    paths = as_files(PICTURES, tmp_path)
    table = read([path.name for path in paths], encoder=mean_colors)
    monkeypatch.chdir(tmp_path.parent)
    assert_allclose(held(table), [np.asarray(picture).mean(axis=(0, 1)) for picture in PICTURES], rtol=1e-5)
    PICTURES[1].save(paths[0])
    again = read(paths, encoder=mean_colors)
    assert_array_equal(held(again)[0], held(table)[1])
    assert len(seen) == 31
    assert fingerprint(again) == fingerprint(table) != fingerprint(read(paths[::-1]))


def test_a_stack_goes_through_an_encoder_only_if_one_is_named():
    stack = np.stack([picture.resize((16, 16)) for picture in PICTURES])
    assert (read_table(stack).encoded_columns, read(stack).encoded_columns) == ({}, {"image": "picture"})
