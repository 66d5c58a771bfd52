import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import ray.cluster_utils
import webdataset
from helpers import disc, ground, rectangle
from PIL import Image

from blobsmith.arrays import digest
from blobsmith.blobctrl.data.curation import settings, workers
from blobsmith.blobctrl.data.curation.settings import Rules
from blobsmith.blobctrl.data.curation.shard import Job
from blobsmith.blobctrl.data.dataset import Dataset
from blobsmith.cli import main
from blobsmith.errors import BlobsmithError
from test_support.scenes import write_scenes

CURATE = "curate source --shorter-side 0 --shard-size 4 -o"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scenes(Path("source"), 10)
    return Path("source")


def contents(folder):
    """As digests, so that a failure names its file in a few lines."""
    return {path.name: digest(path.read_bytes()) for path in Path(folder).iterdir()}


def add_photo(name, shape, masks):
    for folder in ("images", f"masks/{name}"):
        Path("photos", folder).mkdir(parents=True, exist_ok=True)
    Image.fromarray(ground(*shape)).save(f"photos/images/{name}.jpg")
    for number, mask in enumerate(masks):
        Image.fromarray(mask).save(f"photos/masks/{name}/{number}.png")


def test_each_of_the_papers_filters_drops_its_own(source, capsys):
    shape = 1000, 2000
    masks = [
        disc(shape, 600, 500, 200),
        disc(shape, 600, 500, 70),
        rectangle(shape, 5, 5, 1995, 995),
        disc(shape, 199, 500, 200),
    ]
    add_photo("large", shape, masks)
    add_photo("small", (480, 640), [disc((480, 640), 200, 200, 99)])
    assert main(["curate", "photos", "-o", "data", "--workers", "1"]) == 0
    lines = [line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines()]
    assert {fate: int(count) for count, fate in lines if count != "0"} == {
        "masks with too little or too much area": 2,
        "masks that touch the border": 1,
        "elements kept": 1,
        "photos that are too small": 1,
        "photos kept": 1,
    }
    sample = Dataset(Path("data"))[0]
    mean, covariance = sample.instances[0].gaussian
    assert sample.image.shape == (512, 1024, 3)
    assert mean == pytest.approx([0.3, 0.5], abs=0.002)
    assert np.sqrt(covariance.diagonal()) == pytest.approx([0.105, 0.21], rel=0.01)


def test_a_thin_blob_is_dropped_and_an_empty_dataset_is_an_error(source, run):
    add_photo("wire", (500, 500), [rectangle((500, 500), 50, 200, 450, 201)])
    command = "curate photos -o data --workers 1 --area 0,1"
    assert "nothing was kept" in run(command)[1][-1]
    assert run(command, "--least-variance", 0, "--overwrite")[0] == 0


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_webdataset_reads_the_shards(dataset):
    shards = [str(path) for path in sorted(dataset.glob("*.tar"))]
    theirs, ours = (
        [*webdataset.WebDataset(shards, shardshuffle=False).decode("rgb8")],
        Dataset(dataset),
    )
    assert len(theirs) == len(ours) == 24
    assert np.array_equal(theirs[5]["png"], ours[5].image)
    assert np.array_equal(theirs[5]["mask1.png"][..., 0] > 0, ours[5].instances[1].mask)
    assert theirs[5]["json"]["elements"][1].keys() == {"name", "ellipse", "mean", "covariance"}


def test_bad_files_are_skipped_and_reported(source, run):
    (source / "images/000003.png").write_bytes(b"")
    (source / "masks/000004.png").write_bytes((source / "masks/000004.png").read_bytes()[:60])
    status, notes = run(f"{CURATE} data --workers 1")
    assert (status, len(Dataset(Path("data")))) == (0, 8)
    first, second = Path("data/skipped.txt").read_text().splitlines()
    assert "000003.png: the file is empty" in first
    assert "000004.png: the PNG is damaged" in second
    assert f"note: skipped {first}" in notes


def test_an_interrupted_run_does_only_what_is_missing(source, run, monkeypatch):
    run(f"{CURATE} whole --workers 1")
    done, curate_shard = [], workers.curate_shard

    def interrupted_once(job):
        done.append(job.number)
        if done == [0, 1]:
            raise BlobsmithError("interrupted")
        curate_shard(job)

    monkeypatch.setattr(workers, "curate_shard", interrupted_once)
    assert run(f"{CURATE} data --workers 1")[0] == 1
    with pytest.raises(BlobsmithError, match="finished"):
        Dataset(Path("data"))
    assert run(f"{CURATE} data --workers 1")[0] == 0
    assert done == [0, 1, 1, 2]
    assert contents("data") == contents("whole")


def test_nothing_is_replaced_unasked(source, run):
    command = f"{CURATE} data --workers 1"
    run(command)
    before = contents("data")
    assert "keep_border False, not True" in run(command, "--keep-border")[1][0]
    assert "holds other files" in run(f"{CURATE} source --overwrite")[1][0]
    for number in (8, 9):
        (source / f"images/{number:06}.png").unlink()
    assert "made from other photos" in run(command)[1][0]
    assert contents("data") == before
    assert run(command, "--overwrite")[0] == 0
    assert (len(Dataset(Path("data"))), len([*Path("data").glob("*.tar")])) == (8, 2)


def test_a_later_format_is_refused(dataset, tmp_path):
    manifest = shutil.copytree(dataset, tmp_path / "data") / "dataset.json"
    manifest.write_text(json.dumps({"format": 2}))
    with pytest.raises(BlobsmithError, match="format 2"):
        Dataset(manifest.parent)


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """It stays on this machine: without that file, Ray asks which cloud it is in."""
    (tmp_path / "ray_bootstrap_config.yaml").write_text("min_workers: 0")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setattr(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False)
    head = {
        "num_cpus": 2,
        "num_gpus": 1,
        "include_dashboard": False,
        "node_ip_address": "127.0.0.1",
    }
    started = ray.cluster_utils.Cluster(initialize_head=True, head_node_args=head)
    yield started.address
    started.shutdown()


def test_processes_and_ray_write_the_very_same_files(source, run, cluster):
    assert run(f"{CURATE} here --workers 1")[0] == 0
    assert run(f"{CURATE} processes --workers 2")[0] == 0
    assert run(f"{CURATE} ray --ray {cluster}")[0] == 0
    assert contents("here") == contents("processes") == contents("ray")


def test_a_ray_worker_uses_only_a_gpu_that_it_has_reserved(cluster, tmp_path, monkeypatch):
    """The cluster's GPU is only declared."""

    def record(job):
        (job.folder / str(job.number)).write_text(f"{job.device} {len(ray.get_gpu_ids())}")

    monkeypatch.setattr(workers, "curate_shard", record)
    jobs = [Job(tmp_path, n, [], Rules(), one) for n, one in enumerate([None, "cuda:1", "cpu"])]
    list(workers.run_jobs(jobs, 1, cluster, uses_models=True))
    assert [(tmp_path / name).read_text() for name in "012"] == ["cuda 1", "cuda 1", "cpu 0"]
    assert workers.device_on_ray(None, has_gpus=False) == "cpu"
    with pytest.raises(BlobsmithError, match="no GPU"):
        workers.device_on_ray("cuda", has_gpus=False)


@pytest.mark.parametrize(
    ("small", "emptied", "flags"),
    [(5, 3, "shorter-side keep-border"), (1, 7, "keep-border shorter-side"), (0, 2, "")],
)
def test_advice_names_the_filter_that_dropped_most_photos_first(small, emptied, flags):
    fates = settings.SMALL, settings.EMPTIED, settings.BORDER, settings.PHOTOS_KEPT
    advice = settings.advice(Counter(dict(zip(fates, (small, emptied, 90, 2), strict=True))))
    assert re.findall(r"--(?!overwrite)([\w-]+)", advice or "") == flags.split()
