"""The default models, as our own networks were trained on them and our figures measured."""

from collections.abc import Mapping
from dataclasses import dataclass, field

SEGMENTER, DETECTOR = "facebook/sam2.1-hiera-tiny", "facebook/detr-resnet-50"
OPEN_DETECTOR = "google/owlvit-base-patch32"
DINOV2, MAE, LAMA = "facebook/dinov2-small", "facebook/vit-mae-base", "opencv/inpainting_lama"
DDPM = "google/ddpm-cifar10-32"
CONFIG, WEIGHTS = "config.json", "model.safetensors"
VOCABULARY, MERGES = "vocab.json", "merges.txt"
LAMA_FILE = "inpainting_lama_2025jan.onnx"


@dataclass(frozen=True)
class Pin:
    revision: str
    hashes: Mapping[str, str] = field(default_factory=dict)  # SHA-256, of all that an edit needs.


PINS = {
    SEGMENTER: Pin(
        "de431c4043854a71d8101e17995dfe596bf101a5",
        {
            CONFIG: "860aff9751b139d83a4ad7df1e5535416fded533e0ead02625edbefcb9953cce",
            WEIGHTS: "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
        },
    ),
    DETECTOR: Pin(
        "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
        {
            CONFIG: "e7bcf3992363f27717a863f14b193140ad2e41d4338ee012730e58a92cae17e6",
            WEIGHTS: "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
        },
    ),
    OPEN_DETECTOR: Pin(
        "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
        {
            CONFIG: "b5934e0d2933194b8a85f93674e577feaa1a1ba2dc1d143b2d5e5305ff7a9d7c",
            WEIGHTS: "4dbe0399f0b7d7c8dddf1535a98769cc30743bebc877aea681998c8d984ce52b",
            VOCABULARY: "e089ad92ba36837a0d31433e555c8f45fe601ab5c221d4f607ded32d9f7a4349",
            MERGES: "9fd691f7c8039210e0fced15865466c65820d09b63988b0174bfe25de299051a",
        },
    ),
    DINOV2: Pin(
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        {
            CONFIG: "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
            WEIGHTS: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        },
    ),
    MAE: Pin(
        "25b184bea5538bf5c4c852c79d221195fdd2778d",
        {
            CONFIG: "1f7a507e1f7f63a262c5500b86470c3b22ff1a9e42de81bbba27105396572dae",
            WEIGHTS: "479dcef4bd5df06259399027b789f21e9d9a1b79f37155a64176d55bc26fdae8",
        },
    ),
    LAMA: Pin(
        "aee6d22f0a13e5e35af1c9a1c3afd62841fc6f3f",
        {LAMA_FILE: "7df918ac3921d3daf0aae1d219776cf0dc4e4935f035af81841b40adcf74fdf2"},
    ),
    "facebook/dinov2-large": Pin("47b73eefe95e8d44ec3623f8890bd894b6ea2d6c"),
    DDPM: Pin("267b167dc01f0e4e61923ea244e8b988f84deb80"),
    "timm/vit_base_patch32_clip_224.openai": Pin("a6f597a30f7b82c51704746581f9a4e41421e878"),
}
