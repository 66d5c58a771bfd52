"""XMP as an edited, upright photo should carry it."""

from xml.dom import minidom
from xml.parsers.expat import ExpatError

from blobsmith.notes import note
from blobsmith.photo.regions import turn_regions

# Namespaces whose properties hold, or point to, a second picture.
_PICTURES = {
    "http://ns.adobe.com/hdr-gain-map/1.0/": "HDR gain map",
    "http://ns.apple.com/HDRGainMap/1.0/": "HDR gain map",
    "http://ns.google.com/photos/1.0/depthmap/": "depth map",
    "http://ns.google.com/photos/dd/1.0/device/": "depth map",
    "http://ns.google.com/photos/1.0/image/": "extra images",
    "http://ns.google.com/photos/1.0/container/": "extra images",
}
_STALE = {
    ("http://ns.adobe.com/xap/1.0/", "Thumbnails"): "thumbnail",
    ("http://ns.adobe.com/xmp/note/", "HasExtendedXMP"): "extended XMP",
    ("http://ns.google.com/photos/1.0/camera/", "MotionPhoto"): "video",
    ("http://ns.google.com/photos/1.0/camera/", "MicroVideo"): "video",
}
_ORIENTATION = ("http://ns.adobe.com/tiff/1.0/", "Orientation")


def clean_xmp(packet: bytes, orientation: int = 1) -> tuple[bytes, set[str]]:
    """The packet for the upright photo and without embedded pictures, and those that it had."""
    if not packet:
        return b"", set()
    try:
        document = minidom.parseString(packet.rstrip(b"\0"))
    except ExpatError as error:
        note(f"left out malformed XMP metadata ({error})")
        return b"", set()

    found: set[str] = set()

    def is_stale(node: minidom.Element | minidom.Attr) -> bool:
        name = (node.namespaceURI or "", node.localName or "")
        if kind := _PICTURES.get(name[0]) or _STALE.get(name):
            found.add(kind)
        return bool(kind) or name == _ORIENTATION

    before = document.toxml()
    try:
        if orientation != 1:
            turn_regions(document, orientation)
    except ValueError:
        note("a malformed face region was not turned upright with the photo")
    for element in document.getElementsByTagName("*"):
        for attribute in filter(is_stale, list(element.attributes.values())):
            element.removeAttributeNode(attribute)
        if is_stale(element) and element.parentNode:
            element.parentNode.removeChild(element)
    if document.toxml() == before:
        return packet, found
    for element in document.getElementsByTagName("*"):
        for attribute in list(element.attributes.values()):
            if attribute.value in _PICTURES:  # Some readers look no further than the declaration.
                element.removeAttributeNode(attribute)
    return "".join(node.toxml() for node in document.childNodes).encode(), found
