"""Face regions in XMP. They lie on the picture as it is stored, so they must turn when it does."""

from xml.dom.minidom import Attr, Document, Element, Text

from blobsmith.photo.orientation import SIDEWAYS, upright_place

_MWG = "http://www.metadataworkinggroup.com/schemas/regions/"
_AREA = "http://ns.adobe.com/xmp/sType/Area#"
_DIMENSIONS = "http://ns.adobe.com/xap/1.0/sType/Dimensions#"
_MICROSOFT = "http://ns.microsoft.com/photo/1.2/t/Region#"


def turn_regions(document: Document, orientation: int) -> None:
    """Raises ValueError if a region's place is no number."""
    for area in document.getElementsByTagNameNS(_MWG, "Area"):
        for x, y in zip(_fields(area, _AREA, "x"), _fields(area, _AREA, "y"), strict=True):
            centre = upright_place((float(x.nodeValue), float(y.nodeValue)), orientation)
            x.nodeValue, y.nodeValue = (f"{one:.6f}" for one in centre)
        _swap_sides(area, _AREA, orientation)
    for size in document.getElementsByTagNameNS(_MWG, "AppliedToDimensions"):
        _swap_sides(size, _DIMENSIONS, orientation)
    for rectangle in _fields(document, _MICROSOFT, "Rectangle"):
        left, top, width, height = map(float, rectangle.nodeValue.split(","))
        middle = upright_place((left + width / 2, top + height / 2), orientation)
        sides = (height, width) if orientation in SIDEWAYS else (width, height)
        corner = (centre - side / 2 for centre, side in zip(middle, sides, strict=True))
        rectangle.nodeValue = ", ".join(f"{one:.6f}" for one in (*corner, *sides))


def _swap_sides(node: Element, namespace: str, orientation: int) -> None:
    if orientation in SIDEWAYS:
        for w, h in zip(_fields(node, namespace, "w"), _fields(node, namespace, "h"), strict=False):
            w.nodeValue, h.nodeValue = h.nodeValue, w.nodeValue


def _fields(node: Document | Element, namespace: str, name: str) -> list[Attr | Text]:
    """XMP may write a field as an attribute or as an element."""
    holders = [one for one in (node, *node.getElementsByTagName("*")) if isinstance(one, Element)]
    attributes = [one.getAttributeNodeNS(namespace, name) for one in holders]
    texts = [one.firstChild for one in node.getElementsByTagNameNS(namespace, name)]
    return [one for one in (*attributes, *texts) if isinstance(one, Attr | Text)]
