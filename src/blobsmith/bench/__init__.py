"""The editing benchmark: building its cases, scoring any tool on them, and the report."""

from blobsmith.errors import require_extra


def require_libraries() -> None:
    for module in ("ijson", "jinja2", "pycocotools", "timm", "torch_fidelity", "torchmetrics"):
        require_extra("bench", module, "the benchmark")
