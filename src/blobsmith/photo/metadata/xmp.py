"""XMP packets. One that needs no change stays the bytes that it was."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any
from xml.dom import XMLNS_NAMESPACE, minidom
from xml.parsers.expat import ExpatError

from blobsmith.geometry import Box
from blobsmith.notes import note
from blobsmith.photo.metadata import nodes
from blobsmith.photo.metadata.fields import Field, Goes
from blobsmith.photo.metadata.regions import turn_regions

GAIN_MAP = "http://ns.adobe.com/hdr-gain-map/1.0/"
# Their properties point to further pictures in the old file.
_POINTERS = (
    GAIN_MAP,
    "http://ns.apple.com/HDRGainMap/1.0/",
    "http://ns.google.com/photos/1.0/depthmap/",
    "http://ns.google.com/photos/1.0/image/",
    "http://ns.google.com/photos/1.0/container/",
    "http://ns.google.com/photos/dd/1.0/",
)
_FORBIDDEN = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f]|&#x0*[0-8];")
_LINE_BREAK = "\ufdd0"  # No text has this character.
_POINTER_NAMES = "HasExtendedXMP", "MotionPhoto", "MicroVideo"


def packet_of(attributes: str, elements: str = "") -> bytes:
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{nodes.RDF}"><rdf:Description'
        f' rdf:about="" {attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


def tidied(packet: bytes) -> bytes:
    """In UTF-8, and without the padding and control characters that XML forbids."""
    if b"<\0" in packet[:6]:
        packet = packet.decode(
            "utf-16-le" if packet[0] in b"<\xff" else "utf-16-be", "ignore"
        ).encode()
    return _FORBIDDEN.sub(b"", packet[: packet.rfind(b">") + 1]).lstrip()


def parse(packet: bytes) -> minidom.Document:
    """A malformed packet counts as an empty one."""
    try:
        document = minidom.parseString(tidied(packet) or packet_of(""))
        if document.doctype:
            raise ExpatError("it has a document type")
    except (ExpatError, LookupError, ValueError) as error:
        note(f"left out malformed XMP metadata ({error})", "file")
        return minidom.parseString(packet_of(""))
    return document


def serialise(document: minidom.Document) -> bytes:
    """Empty, if no property is left."""
    values = list(nodes.values_in(document))
    if not any(map(nodes.path_to, values)):
        return b""
    for value in values:  # minidom would write them bare, and readers would take them for spaces.
        if isinstance(value, minidom.Attr):
            value.value = value.value.replace("\n", _LINE_BREAK)
    text = "".join(node.toxml() for node in document.childNodes)
    return text.replace(_LINE_BREAK, "&#xA;").encode()


def fields_of(packet: bytes) -> Iterator[Field]:
    return map(_field, nodes.values_in(parse(packet)))


def sifted(packet: bytes, goes: Goes) -> bytes:
    document = parse(packet)
    return _without(
        packet, document, [one for one in nodes.values_in(document) if goes(_field(one))]
    )


def only(packet: bytes, namespaces: Collection[str]) -> bytes:
    document = parse(packet)
    others = [one for one in _properties(document) if one.namespaceURI not in namespaces]
    return _without(packet, document, others)


def without_pointers(packet: bytes) -> bytes:
    def is_pointer(node: minidom.Element | minidom.Attr) -> bool:
        # Some readers look no further than the declaration.
        space = node.nodeValue if node.namespaceURI == XMLNS_NAMESPACE else node.namespaceURI
        return (space or "").startswith(_POINTERS) or node.localName.startswith(_POINTER_NAMES)

    document = parse(packet)
    elements = document.getElementsByTagName("*")
    named: list[Any] = [node for one in elements for node in (one, *one.attributes.values())]
    pointers = [node for node in named if is_pointer(node)]
    for node in pointers:
        nodes.remove_node(node)
    return serialise(document) if pointers else _without(packet, document, [])


def upright(packet: bytes, orientation: int, photo: Box) -> bytes:
    """For a picture that was stored in this `orientation`."""
    if orientation == 1:
        return packet
    document = parse(packet)
    if turn_regions(document, orientation, photo):
        packet = serialise(document)
    return without_orientation(packet)


def without_orientation(packet: bytes) -> bytes:
    return sifted(packet, lambda field: field.name == "Orientation")


def merged(packet: bytes, more: bytes) -> bytes:
    """With the properties of both."""
    if not (packet and more):
        return packet or more
    document = parse(packet)
    for root in document.getElementsByTagNameNS(nodes.RDF, "RDF")[:1]:
        for description in nodes.descriptions(parse(more)):
            root.appendChild(copy := document.importNode(description, True))
            outer = description.parentNode
            while isinstance(outer, minidom.Element):  # Its prefixes may be declared further out.
                for name, uri in outer.attributes.items():
                    if name.startswith("xmlns") and not copy.hasAttribute(name):
                        copy.setAttributeNS(XMLNS_NAMESPACE, name, uri)
                outer = outer.parentNode
    return serialise(document)


def split(packet: bytes, limit: int) -> tuple[bytes, bytes]:
    """Its smaller properties, in at most `limit` bytes, and the others."""
    first, second = parse(packet), parse(packet)
    pairs = sorted(
        zip(_properties(first), _properties(second), strict=True), key=lambda pair: _size(pair[0])
    )
    size = len(serialise(first))
    while pairs and size > limit:
        size -= _size(largest := pairs.pop()[0])
        nodes.remove_node(largest)
    for _, twin in pairs:
        nodes.remove_node(twin)
    return serialise(first), serialise(second)


def _properties(document: minidom.Document) -> list[minidom.Element | minidom.Attr]:
    paths = map(nodes.path_to, nodes.values_in(document))
    return list(dict.fromkeys(path[0] for path in paths if path))


def _size(property: minidom.Element | minidom.Attr) -> int:
    text = property.value if isinstance(property, minidom.Attr) else property.toxml()
    return len(text.encode())


def _without(
    packet: bytes, document: minidom.Document, values: Sequence[nodes.Value | minidom.Element]
) -> bytes:
    for value in values:
        nodes.remove(value)
    rest = serialise(document)
    return rest if values or not rest else packet


def _field(value: nodes.Value) -> Field:
    return Field(nodes.name_of(value), value.nodeValue.encode())
