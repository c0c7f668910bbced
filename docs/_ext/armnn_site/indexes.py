"""The ways into the reference: from A to Z, by package, by inheritance and by C++ name."""

from __future__ import annotations

import itertools
from types import ModuleType

from armnn_py.spec.catalog import Entry, public_entries, public_packages
from armnn_site import cpp_names, rst, trees

#: Long packages are grouped by the ends of their names.
_GROUPS = {
    "Layer": "Layers",
    "Descriptor": "Descriptors",
    "Workload": "Workloads",
    "Decoder": "Decoders",
    "Encoder": "Encoders",
    "Error": "Errors",
}


def pages() -> dict[str, str]:
    return {
        "classes": _alphabet(),
        "packages": _packages(),
        "tree": rst.page("Inheritance tree", trees.forest()),
        "cpp-names": cpp_names.page(),
        **{package.__name__: _package(package) for package in public_packages()},
    }


def _alphabet() -> str:
    letters = itertools.groupby(public_entries(), key=lambda entry: entry.name[0].upper())
    sections = [
        rst.section(letter, rst.bullets([rst.link(entry.value) for entry in entries], "columns"))
        for letter, entries in letters
    ]
    others = "Every public name. See them also :doc:`by package <packages>` or :doc:`as a tree <tree>`."
    initials = dict.fromkeys(entry.name[0].upper() for entry in public_entries())
    jumps = rst.bullets([f"`{letter}`_" for letter in initials], "letters")
    return rst.page("Classes from A to Z", others, jumps, *sections)


def _packages() -> str:
    packages = sorted(public_packages(), key=lambda package: package.__name__)
    rows = [(f":py:mod:`{p.__name__}`", (p.__doc__ or "").partition("\n")[0]) for p in packages]
    contents = rst.directive("toctree", "", "\n".join(p.__name__ for p in packages), hidden="", titlesonly="")
    return rst.page("Classes by package", rst.table(["package", "what it holds"], rows), contents)


def _group(entry: Entry) -> str:
    if not entry.is_class:
        return "Functions"
    return next((title for end, title in _GROUPS.items() if entry.name.endswith(end)), "Classes")


def _package(package: ModuleType) -> str:
    name = package.__name__
    entries = [entry for entry in public_entries() if name in entry.packages]
    sections = []
    for title in dict.fromkeys(["Layers", "Classes", "Functions", *_GROUPS.values()]):
        if rows := [(rst.link(entry.value), entry.summary) for entry in entries if _group(entry) == title]:
            sections.append(rst.section(title, rst.table(["name", "summary"], rows)))
    values = {value: getattr(package, value) for value in package.__all__}
    constants = [
        key for key, value in values.items() if not callable(value) and type(value) is not ModuleType
    ]
    data = [rst.directive("autodata", constant, no_value="") for constant in constants]
    own = "\n".join(entry.path for entry in entries if entry.packages[0] == name)
    return rst.page(
        name,
        rst.directive("automodule", name),
        rst.directive("toctree", "", own, hidden="", titlesonly="") if own else "",
        *sections,
        rst.section("Constants", *data),
    )
