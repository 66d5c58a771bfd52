"""XMP's properties as XML nodes. Each may be written as an attribute or as an element."""

from collections.abc import Iterator
from typing import Any, TypeAlias, cast
from xml.dom import XMLNS_NAMESPACE
from xml.dom.minidom import Attr, CharacterData, Document, Element, Node, ProcessingInstruction

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_WRAPPERS = "xmpmeta", "xapmeta", "RDF"
Value: TypeAlias = Attr | CharacterData | ProcessingInstruction


def values_in(node: Node) -> Iterator[Value]:
    """All that holds text, comments too."""
    if isinstance(node, Element):
        yield from (one for one in node.attributes.values() if not _is_syntax(one))
    for child in node.childNodes:
        if isinstance(child, CharacterData | ProcessingInstruction):
            yield from [child] if child.data.strip() else []
        else:
            yield from values_in(child)


def path_to(value: Value | Element) -> list[Element | Attr]:
    """The properties that hold it, outermost first, without RDF's own wrapping."""
    return [one for one in _holders(value) if one.namespaceURI != RDF][::-1]


def name_of(value: Value) -> str:
    return "/".join(one.localName or "" for one in path_to(value))


def remove(value: Value | Element) -> None:
    """With the innermost list item that it is part of, or else with its whole property."""
    items = (one for one in _holders(value) if (one.namespaceURI, one.localName) == (RDF, "li"))
    remove_node(next(items, None) or next(iter(path_to(value)), value))


def remove_node(node: Element | Value) -> None:
    """And whatever it leaves empty."""
    if isinstance(node, Attr):
        if (owner := node.ownerElement) and owner.getAttributeNode(node.name) is node:
            owner.removeAttributeNode(node)
    elif parent := node.parentNode:
        cast(Any, parent).removeChild(node)
        if (
            isinstance(parent, Element)
            and _is_inner(parent)
            and not any(map(path_to, _own(parent)))
        ):
            remove_node(parent)


def descriptions(document: Document) -> list[Element]:
    """The elements that hold the outermost properties."""
    found = document.getElementsByTagNameNS(RDF, "Description")
    return [one for one in found if not _is_inner(one)]


def _is_syntax(attribute: Attr) -> bool:
    return attribute.namespaceURI == XMLNS_NAMESPACE or attribute.name in (
        "xml:lang",
        "rdf:parseType",
    )


def _own(element: Element) -> Iterator[Value]:
    return (one for one in values_in(element) if one.namespaceURI != RDF)


def _holders(value: Value | Element) -> Iterator[Element | Attr]:
    node: Node | None = value if isinstance(value, Element) else value.parentNode
    if isinstance(value, Attr):
        node = value.ownerElement
        yield from [] if node is None or node.localName in _WRAPPERS else [value]
    while isinstance(node, Element) and _is_inner(node):
        yield node
        node = node.parentNode


def _is_inner(element: Element) -> bool:
    """Whether it lies within an outermost description."""
    parent, is_wrapper = element.parentNode, element.localName in _WRAPPERS
    return not is_wrapper and isinstance(parent, Element) and parent.localName != "RDF"
