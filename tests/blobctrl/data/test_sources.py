import io
import json
import shutil
import tarfile
from importlib.resources import files

import cv2
import numpy as np
import pytest
import torch
import transformers
from helpers import disc, ground, iou, rectangle
from PIL import Image
from pycocotools import mask as run_lengths

from blobsmith.blobctrl.data.curation.run import curate
from blobsmith.blobctrl.data.curation.settings import Execution, Rules
from blobsmith.blobctrl.data.dataset import Dataset
from blobsmith.blobctrl.data.sources import brushdata, coco
from blobsmith.errors import BlobsmithError

SHAPE = 60, 80
BOX, BALL = rectangle(SHAPE, 5, 10, 25, 40), disc(SHAPE, 55, 30, 12)


def curated(source, images=None, **rules):
    folder = source.with_name("dataset")
    counts = curate(source, folder, Rules(shorter_side=0, **rules), Execution(workers=1), images)
    dataset = Dataset(folder)
    return [dataset[index] for index in range(len(dataset))], counts


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def masks_of(sample):
    return [instance.mask for instance in sample.instances]


def write_coco(root, photos="train2017", encoding="utf-8", names=("a.png", "b.png")):
    compressed = run_lengths.encode(np.asfortranarray(BALL, np.uint8))
    edges = np.flatnonzero(np.diff(BOX.T.ravel())) + 1
    shapes = [
        (1, 7, [[5, 10, 25, 10, 25, 40, 5, 40]], 0),
        (2, 8, {"size": SHAPE, "counts": compressed["counts"].decode()}, 0),
        (2, 7, {"size": SHAPE, "counts": np.diff([0, *edges, BOX.size]).tolist()}, 0),
        (1, 8, [[40, 10, 70, 10, 70, 40]], 1),
    ]
    keys = "image_id", "category_id", "segmentation", "iscrowd"
    index = {
        "annotations": [dict(zip(keys, one, strict=True)) for one in shapes],
        "images": [
            {"id": number, "file_name": name, "height": 60, "width": 80}
            for number, name in enumerate(names, 1)
        ],
        "categories": [{"id": 7, "name": "box"}, {"id": 8, "name": "ball"}],
    }
    captions = {"annotations": [{"image_id": 1, "caption": "Une boîte.\n"}]}
    (root / "annotations").mkdir(parents=True)
    for kind, content in (("instances", index), ("captions", captions)):
        text = json.dumps(content, ensure_ascii=False)
        (root / f"annotations/{kind}_train2017.json").write_text(text, encoding)
    for name in names:
        save(root / photos / name, ground(*SHAPE))
    return root


@pytest.mark.parametrize(
    ("photos", "encoding"),
    [("train2017", "utf-8"), ("images", "utf-8-sig"), ("images/train2017", "utf-8")],
)
def test_coco_with_each_kind_of_mask(tmp_path, photos, encoding):
    (first, second), counts = curated(write_coco(tmp_path / "coco", photos, encoding))
    assert np.array_equal(masks_of(first), [BOX])
    assert np.array_equal(masks_of(second), [BALL, BOX])
    assert np.array_equal(first.image, ground(*SHAPE))
    assert (first.caption, second.caption) == ("Une boîte.", "ball, box")
    assert counts["masks of crowds"] == 1


def test_cvats_brush_masks_are_no_crowds_unless_the_labeller_says_so(tmp_path):
    path = write_coco(tmp_path / "coco") / "annotations/instances_train2017.json"
    index = json.loads(path.read_bytes())
    for one in index["annotations"]:
        one["attributes"] = {"occluded": False, "is_crowd": bool(one["iscrowd"])}
        one["iscrowd"] = int(isinstance(one["segmentation"], dict))
    path.write_text(json.dumps(index))
    (_, brushed), counts = curated(tmp_path / "coco")
    assert np.array_equal(masks_of(brushed), [BALL, BOX])
    assert counts["masks of crowds"] == 1


def test_coco_photos_in_an_unusual_place(tmp_path):
    root = write_coco(tmp_path / "coco", "elsewhere")
    with pytest.raises(BlobsmithError, match="--images"):
        curated(root)
    assert len(curated(root, root / "elsewhere")[0]) == 2


def test_coco_names_cannot_leave_their_folder(tmp_path):
    root = write_coco(tmp_path / "coco", names=("a.png", "../private.png"))
    (kept,), _ = curated(root, root / "train2017")
    assert kept.source == "a.png"
    assert "lies outside" in (tmp_path / "dataset/skipped.txt").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"images": [{"id": 1', "as UTF-8 JSON"),
        ('{"images": [{"id": 1}]}', "no 'file_name'"),
        ("[]", "lists no images"),
    ],
)
def test_a_wrong_coco_file_is_named(tmp_path, text, message):
    (tmp_path / "index.json").write_text(text)
    with pytest.raises(BlobsmithError, match=message):
        curated(tmp_path / "index.json")
    assert not (tmp_path / "dataset").exists()


def test_brushdatas_run_lengths():
    assert brushdata.decode([2, 2, 6, 1], 2, 3).tolist() == [[0, 1, 0], [1, 0, 1]]
    with pytest.raises(BlobsmithError, match="beyond"):
        brushdata.decode([6, 2], 2, 3)


def test_brushdata_up_to_where_a_tar_was_cut_off(tmp_path):
    picture = io.BytesIO()
    Image.fromarray(ground(*SHAPE)).save(picture, "JPEG")
    runs = [number for x in range(5, 25) for number in (60 * x + 11, 30)]
    members = {
        "caption": b"A box.",
        "height": b"60",
        "width": b"80",
        "segmentation": json.dumps({"mask": [runs]}).encode(),
        "image": picture.getvalue(),
    }
    path = tmp_path / "00001.tar"
    with tarfile.open(path, "w") as tar:
        for key in "abc":
            for suffix, data in members.items():
                entry = tarfile.TarInfo(f"{key}.{suffix}")
                entry.size = len(data)
                tar.addfile(entry, io.BytesIO(data))
        end = tar.offset
    path.write_bytes(path.read_bytes()[: end - 700])
    samples, counts = curated(path)
    assert [(one.source, one.caption) for one in samples] == [
        ("00001.tar/a", "A box."),
        ("00001.tar/b", "A box."),
    ]
    assert np.array_equal(masks_of(samples[1]), [BOX])
    assert counts["photos that are unreadable"] == 1


WHITE = np.uint8(255) * BALL
OUTLINE = disc(SHAPE, 55, 30, 17) & ~BALL
MASK_FILES = {
    "binary.png": (WHITE, [BALL]),
    "lossy.JPG": (WHITE, [BALL]),
    "soft.png": (cv2.GaussianBlur(WHITE, (0, 0), 1), [BALL]),
    "cutout.png": (np.dstack([ground(*SHAPE), WHITE]), [BALL]),
    "labels.png": (np.uint8(BOX + 2 * BALL), [BOX, BALL]),
    "deep.png": (np.uint16(26_001 * BOX + 26_002 * BALL), [BOX, BALL]),
    "colours.png": (np.uint8(128 * np.dstack([BALL, BOX, 0 * BOX])), [BOX, BALL]),
    "blue.png": (np.uint8(255 * np.dstack([BALL, 0 * BOX, BOX])), [BOX, BALL]),
    "greys.png": (np.uint8(128 * BOX + 255 * BALL), [BOX, BALL]),
    "speck.png": (WHITE - rectangle(SHAPE, 55, 30, 56, 31), [BALL]),
    "pascal.png": (np.uint8(BALL + 255 * OUTLINE), [BALL]),
}


@pytest.mark.parametrize("name", MASK_FILES)
def test_masks_as_people_save_them(tmp_path, name):
    pixels, expected = MASK_FILES[name]
    save(tmp_path / "source/masks" / name, pixels)
    save((tmp_path / "source/images" / name).with_suffix(".png"), ground(*SHAPE))
    (sample,), _ = curated(tmp_path / "source")
    assert min(iou(*pair) for pair in zip(masks_of(sample), expected, strict=True)) > 0.95


def test_a_folder_of_masks_names_their_classes(tmp_path):
    source = tmp_path / "source"
    for photo in ("v1.2", "v1.3", "unmasked"):
        save(source / f"images/{photo}.png", ground(*SHAPE))
    for name in ("v1.2/ball-1", "v1.2/ball-2", "v1.3"):
        save(source / f"masks/{name}.png", WHITE)
    (source / "images/v1.3.txt").write_text("Its own.\r\n", "utf-8-sig")
    samples, counts = curated(source)
    assert [(len(one.instances), one.caption) for one in samples] == [(2, "ball"), (1, "Its own.")]
    assert counts["photos without masks"] == 1


def test_a_bare_folder_is_searched_and_segmented(tmp_path, selection_models):
    (tmp_path / "source").mkdir()
    (coffee,) = files("blobsmith.demo").glob("**/coffee.*")
    shutil.copy(coffee, tmp_path / "source")
    (sample,), _ = curated(tmp_path / "source")
    cup = next(one for one in sample.instances if one.name == "cup")
    height, width = cup.mask.shape
    assert cup.mask[height // 3, width // 2]
    assert 0.1 < cup.mask.mean() < 0.5
    assert "cup" in sample.caption


def test_a_named_model_captions_only_what_has_no_caption(tmp_path):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "teapot"]
    small = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    tokens = {"vocab_size": len(words), "bos_token_id": 2, "sep_token_id": 3}
    config = transformers.BlipConfig(
        text_config=small | tokens, vision_config=small | {"image_size": 32}
    )
    model = transformers.BlipForConditionalGeneration(config)
    with torch.no_grad():
        model.text_decoder.cls.predictions.bias[-1] = 100
    model.save_pretrained(tmp_path / "blip")
    transformers.BlipProcessor(
        transformers.BlipImageProcessor(size={"height": 32, "width": 32}),
        transformers.BertTokenizer({word: number for number, word in enumerate(words)}),
    ).save_pretrained(tmp_path / "blip")
    (first, second), _ = curated(write_coco(tmp_path / "coco"), caption_model=tmp_path / "blip")
    assert first.caption == "Une boîte."
    assert set(second.caption.split()) == {"teapot"}


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
def test_compressed_run_lengths_are_read_as_pycocotools_writes_them(share):
    mask = np.random.default_rng(0).random((300, 200)) < share
    shape = run_lengths.encode(np.asfortranarray(mask, np.uint8))
    assert (coco.decode(shape | {"counts": shape["counts"].decode()}, 300, 200) == mask).all()


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("runs", [[100, 900], [100, 900, 3801]])
def test_run_lengths_that_miss_the_pictures_size_are_reported(tmp_path, runs, is_compressed):
    path = write_coco(tmp_path / "coco") / "annotations/instances_train2017.json"
    index, shape = json.loads(path.read_text()), {"size": SHAPE, "counts": runs}
    if is_compressed:
        shape["counts"] = run_lengths.frPyObjects(shape, *SHAPE)["counts"].decode()
    index["annotations"][1] |= {"id": 71, "segmentation": shape}
    path.write_text(json.dumps(index))
    [sample], _ = curated(tmp_path / "coco")
    fault = f"annotation 71 is damaged: the run lengths sum to {sum(runs)}"
    assert f"b.png: its {fault}" in (tmp_path / "dataset/skipped.txt").read_text()
    assert (masks_of(sample)[0] == BOX).all()
    with pytest.raises(BlobsmithError, match=fault):
        [list(entry.labels()) for entry in coco.read_coco(path)]
