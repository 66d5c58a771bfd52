"""GIF: the first frame in, one frame out."""

from blobsmith.notes import note
from blobsmith.photo.formats.decoded import Decoded, decode_image, open_image
from blobsmith.photo.formats.encoded import encode_image
from blobsmith.photo.photo import Photo


def decode(data: bytes) -> Decoded:
    return decode_image(open_image(data, "GIF"))


def encode(photo: Photo) -> bytes:
    note("GIF holds 256 colours and no metadata; PNG would keep everything", "file")
    return encode_image(photo.pixels, "GIF", photo.metadata, {})
