"""XMP packets. One that needs no change stays the bytes that it was."""

from collections.abc import Collection, Iterator, Sequence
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
_POINTER_NAMES = "HasExtendedXMP", "MotionPhoto", "MicroVideo"


def packet_of(attributes: str, elements: str = "") -> bytes:
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{nodes.RDF}"><rdf:Description'
        f' rdf:about="" {attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


def parse(packet: bytes) -> minidom.Document:
    """A malformed packet counts as an empty one."""
    try:
        document = minidom.parseString(packet.rstrip(b"\0").strip() or packet_of(""))
        if document.doctype:
            raise ExpatError("it has a document type")
    except ExpatError as error:
        note(f"left out malformed XMP metadata ({error})", "file")
        return minidom.parseString(packet_of(""))
    return document


def serialise(document: minidom.Document) -> bytes:
    """Empty, if no property is left."""
    if not any(map(nodes.path_to, nodes.values_in(document))):
        return b""
    return "".join(node.toxml() for node in document.childNodes).encode()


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
    def is_pointer(value: nodes.Value) -> bool:
        return any(
            (one.namespaceURI or "").startswith(_POINTERS)
            or one.localName.startswith(_POINTER_NAMES)
            for one in nodes.path_to(value)
        )

    document = parse(packet)
    if not (pointers := list(filter(is_pointer, nodes.values_in(document)))):
        return _without(packet, document, [])
    for element in document.getElementsByTagName("*"):
        for one in list(element.attributes.values()):  # Some readers look no further than these.
            if one.namespaceURI == XMLNS_NAMESPACE and one.value.startswith(_POINTERS):
                element.removeAttributeNode(one)
    for value in pointers:
        for property in nodes.path_to(value)[:1]:
            nodes.remove_node(property)
    return serialise(document)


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
