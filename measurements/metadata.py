"""Which values ExifTool no longer reads once a photo is edited and saved in its own format.

python -m measurements.metadata FOLDER...
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from blobsmith import BlobsmithError, Scene
from blobsmith.photo.folders import pictures_in
from test_support.exiftool import changes, read_tags


def main(folders: list[Path]) -> None:
    sources = [folder / name for folder in folders for name in pictures_in(folder)]
    with TemporaryDirectory() as scratch:
        edited = {}
        for number, (source, tags) in enumerate(zip(sources, read_tags(*sources), strict=True)):
            if any(key.startswith(("IFD0", "XMP", "IPTC", "Photoshop", "ICC")) for key in tags):
                try:
                    edit(source, target := Path(scratch, f"{number}{source.suffix}"))
                    edited[source] = tags, target
                except BlobsmithError as error:
                    print(error)
        results = read_tags(*(target for _, target in edited.values()))
    same = 0
    for (source, (before, _)), after in zip(edited.items(), results, strict=True):
        if lost := changes(before, after):
            print(f"{source.name}: {', '.join(sorted({key.split(':')[0] for key in lost}))}")
        same += not lost
    print(f"{same} of {len(edited)} files with metadata read the same")


def edit(source: Path, target: Path) -> None:
    scene = Scene.open(source)
    scene.duplicate(scene.select(rect=(0, 0, 3, 3)), by=(3, 3), shadow="none", harmonize=0)
    scene.render().save(target)


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])])
