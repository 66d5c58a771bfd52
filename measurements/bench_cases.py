"""`blobsmith bench build`, on one side of the split between tuning and held-out photos."""

from pathlib import Path

from blobsmith.bench.builders.build import build_bench
from measurements import coco

if __name__ == "__main__":
    parser = coco.argument_parser(__doc__)
    parser.add_argument("bench", type=Path, help="the folder to make")
    arguments = parser.parse_args()
    entries = [photo.entry for photo in coco.load(arguments.coco, arguments.split)]
    build_bench(entries, arguments.bench, count=arguments.photos)
